import { definePlan } from "troupe";
import { expect, test } from "vitest";
import { z } from "zod";
import { agent, call, outcomeOf, planOf, simulated } from "./support.ts";

const even = z.object({ n: z.number().refine(async (n) => n % 2 === 0, "must be even") });

test("a refinement's complaint goes back to the model, and transforms shape the output", async () => {
  const plan = definePlan({ task_id: "t", root_task: "Do it" }).agent("a", {
    agent_role: "coder",
    description: "Pick a number",
    output_schema: even.transform(({ n }) => n / 2),
  });
  const { nodes, requests } = await outcomeOf(plan, { script: [{ json: { n: 3 } }, { json: { n: 8 } }] });
  expect(nodes.a.output).toBe(4);
  expect(requests[1].messages.at(-1).content).toContain("n: must be even");
});

test.each([even, { type: "string" }])(
  "a tool's output is held to its node's schema (%#)",
  async (output_schema) => {
    const { nodes } = await outcomeOf(planOf(call("a", "echo", { args: { n: 1 }, output_schema })));
    expect(nodes.a.error.code).toBe("bad_output");
  },
);

test("plans that differ only in their zod checks are not taken for each other", () =>
  simulated({}, async ({ engine }) => {
    const statusOf = async (output_schema) =>
      (await engine.run(planOf(call("a", "echo", { args: 5, output_schema })))).status;
    expect(await statusOf(z.number().min(1))).toBe("succeeded");
    expect(await statusOf(z.number().min(9))).toBe("failed");
  }));

test("a zod schema inside a JSON Schema is refused", () =>
  expect(outcomeOf(planOf(agent("a", { output_schema: { items: z.string() } })))).rejects.toThrow(
    "a zod schema",
  ));

test("a run whose schemas hold code resumes only with its own plan", () =>
  simulated({ script: { json: "12", delay_ms: 100 } }, async ({ engine }) => {
    const output_schema = z.string().transform(Number);
    const plan = planOf(agent("a", { output_schema, fallback_strategy: { default: "0" } }));
    const { run_id } = await (await engine.start(plan)).pause();
    await expect(engine.resume(run_id)).rejects.toThrow('Resume it with the "plan" option');
    await expect(engine.resume(run_id, { plan: { ...plan, root_task: "Other" } })).rejects.toThrow(
      "another plan",
    );
    expect((await (await engine.resume(run_id, { plan })).result).nodes.a.output).toBe(12);
  }));

test("a run whose zod schemas are plain data resumes by itself, metadata and all", () =>
  simulated({ script: { json: 1, delay_ms: 100 } }, async ({ engine }) => {
    const run = await engine.start(planOf(agent("a", { output_schema: z.number().meta({ unit: "kg" }) })));
    await run.pause();
    expect((await (await engine.resume(run.run_id)).result).nodes.a.output).toBe(1);
  }));
