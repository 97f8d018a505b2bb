import { expect, test } from "vitest";
import { BUILT_IN_ROLES, withRole } from "../../src/engine/roles.ts";
import type { RoleInput } from "../../src/protocol/role.ts";

const roles = new Map(BUILT_IN_ROLES.map((role) => [role.name, role]));

test("the seven roles have their tiers, temperatures and subscriptions", () => {
  expect(BUILT_IN_ROLES.map((role) => [role.name, role.model, role.temperature, ...role.subscribes])).toEqual(
    [
      ["planner", "reasoning", 0.3, "handoff"],
      ["architect", "reasoning", 0.4, "context_query", "handoff"],
      ["coder", "coding", 0.2, "review_verdict", "handoff"],
      ["reviewer", "general", 0.5, "review_request", "handoff"],
      ["tester", "coding", 0.3, "handoff"],
      ["summarizer", "general", 0.6, "handoff"],
      ["arbiter", "reasoning", 0.1, "conflict_alert", "handoff"],
    ],
  );
});

test.each(BUILT_IN_ROLES)("the prompt of $name is short enough for a small model", ({ prompt }) => {
  const words = prompt.split(/\s+/).length;
  expect(words).toBeGreaterThanOrEqual(80);
  expect(words).toBeLessThanOrEqual(160);
});

test("a new role needs only a prompt, and leaves the given map alone", () => {
  const poet = { name: "poet", prompt: "Write verse." };
  expect(withRole(roles, poet).get("poet")).toEqual({ ...poet, model: "general", tools: [], subscribes: [] });
  expect(roles.has("poet")).toBe(false);
});

test("under a taken name, only the given fields change", () => {
  const changed = withRole(roles, { name: "reviewer", checklist: ["Spelling"], model: undefined });
  expect(changed.get("reviewer")).toEqual({ ...roles.get("reviewer"), checklist: ["Spelling"] });
});

test.each<[unknown, string]>([
  [{ name: "codr", temperature: 0 }, 'needs a "prompt". Or change an existing role. Did you mean "coder"?'],
  [
    { name: "coder", temprature: 0 },
    'role "coder" has the unknown field "temprature". Did you mean "temperature"?',
  ],
  [{ name: "coder", temperature: 3 }, '"temperature" must be at most 2'],
  [{ name: "coder", subscribes: ["hand_off"] }, 'Did you mean "handoff"?'],
  [{ prompt: "Hello" }, '"name" is missing'],
])("a bad role is refused with its mend, case %#", (input, mend) => {
  expect(() => withRole(roles, input as RoleInput)).toThrow(
    expect.objectContaining({ name: "InputError", message: expect.stringContaining(mend) }),
  );
});
