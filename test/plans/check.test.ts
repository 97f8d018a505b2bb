import { describe, expect, test } from "vitest";
import { z } from "zod";
import { checkPlan } from "../../src/plans/check.ts";
import { compileSchema } from "../../src/plans/output-schema.ts";
import { LIMITS } from "../../src/protocol/limits.ts";
import { agent, chain, check, KNOWN, planOf, problemsOf, tool } from "./plans.ts";

const problemsOfPlan = (plan: unknown) => problemsOf(() => checkPlan(plan, KNOWN, "plan.yaml"));

describe("a good plan", () => {
  test("comes back as a fresh copy without its $schema", () => {
    const args = { list: [1] };
    const { plan } = checkPlan({ $schema: "plan.json", ...planOf([tool("a", { args })]) }, KNOWN, "plan");
    args.list.push(2);
    expect(plan).toStrictEqual(planOf([tool("a", { args: { list: [1] } })]));
  });

  test("may write ids and dependencies loosely", () => {
    const { plan } = check(
      tool(1, { depends_on: null }),
      tool("写 代码", { depends_on: 1, args: { $from: 1, path: 0 } }),
      tool("constructor", { depends_on: ["写 代码", "写 代码", 1] }),
    );
    expect(plan.nodes).toEqual([
      tool("1", { depends_on: [] }),
      tool("写 代码", { depends_on: ["1"], args: { $from: "1", path: "0" } }),
      tool("constructor", { depends_on: ["写 代码", "1"] }),
    ]);
  });

  test("may fall back to null, and annotate its schemas", () => {
    const output_schema = { type: ["string", "null"], format: "colour", "x-note": 1, example: "red" };
    const node = agent("a", { output_schema, fallback_strategy: { default: null } });
    expect(check(node).plan.nodes).toEqual([node]);
  });

  test("may be a chain of 100,000 that reads the input and far ancestors", () => {
    const nodes = chain(LIMITS.planNodes, (at) => ({ args: { $from: at > 0 ? `n${at >> 4}` : "$input" } }));
    expect(checkPlan(planOf(nodes), KNOWN, "plan").plan.nodes).toHaveLength(LIMITS.planNodes);
  });
});

describe("a bad plan", () => {
  test.each<[unknown, string]>([
    [agent("a", { agent_role: "codr" }), 'unknown role "codr". Did you mean "coder"?'],
    [agent("a", { model: "gpt" }), 'unknown model "gpt". Choose from "general", "coding".'],
    [tool("a", { tool: "Count" }), 'unknown tool "Count". Did you mean "count"?'],
    [{ node_id: "a", pattern: "debat" }, 'unknown pattern "debat". Did you mean "debate"?'],
    [
      agent("a", { fallback_strategy: { role: "review" } }),
      'in "fallback_strategy". Did you mean "reviewer"?',
    ],
    [agent("a", { fallback_strategy: { model: "x" } }), 'unknown model "x" in "fallback_strategy"'],
    [
      agent("a", { fallback_strategy: "retry" }),
      'must be "fail" or "skip" or an object, not the text "retry"',
    ],
    [agent("a", { fallback_strategy: {} }), 'must have either a "default" value'],
    [agent("a", { fallback_strategy: { default: 1, role: "coder" } }), 'must have either a "default" value'],
    [tool("a", { fallback_strategy: { role: "coder" } }), "is not an agent"],
    [agent("a", { dependsOn: [] }), 'unknown field "dependsOn". Did you mean "depends_on"?'],
    [agent("a", { dependencies: [] }), 'Did you mean "depends_on"?'],
    [agent("a", { timeout: 1 }), 'Did you mean "timeout_sec"?'],
    [agent("a", { description: undefined }), '"description" is missing'],
    [agent("a", { description: " " }), '"description" must not be empty'],
    [agent("a", { timeout_sec: "120" }), '"timeout_sec" must be a number, not the text "120"'],
    [agent("a", { timeout_sec: 0 }), '"timeout_sec" must be more than 0'],
    [agent("a", { max_retries: 1.5 }), '"max_retries" must be a whole number, not 1.5'],
    [agent("a", { priority: "hihg" }), 'cannot be "hihg". Did you mean "high"?'],
    [agent("a", { acceptance: ["x", 2] }), '"acceptance[1]" must be text, not 2'],
    [agent("a", { tool: "count" }), 'has "agent_role", "tool", but can be of only one kind'],
    [{ node_id: "a" }, 'Give it "agent_role", "tool" or "pattern"'],
    [tool("a", { depends_on: ["a"] }), "depends on itself"],
    [tool("a", { args: { $from: "input" } }), 'Did you mean "$input"?'],
    [tool("a", { args: { $from: "a" } }), "cannot read its own output"],
    [tool("a", { args: [{ $from: "$input", pth: "x" }] }), '"args[0]" has the unknown field "pth"'],
    [tool("a", { args: { when: new Map() } }), "a Map at"],
    [agent("a", { output_schema: "string" }), "must be a JSON Schema"],
    [agent("a", { output_schema: { type: "strng" } }), 'not a valid JSON Schema: "type" must be one of'],
    [
      agent("a", { output_schema: { items: { requierd: [] } } }),
      'keyword "requierd". Did you mean "required"?',
    ],
    [agent("a", { output_schema: { verdict: { type: "string" } } }), 'go under "properties"'],
    [agent("a", { output_schema: { $ref: "#/$defs/gone" } }), "not a valid JSON Schema"],
    [agent("a", { output_schema: { pattern: "(" } }), "not a valid JSON Schema"],
    [agent("a", { output_schema: z.object({ at: z.date() }) }), "z.iso.datetime()"],
    [agent("a", { output_schema: z.number(), fallback_strategy: { default: "0" } }), "does not fit"],
  ])("names the node and the mend, case %#", (node, mend) => {
    const problems = problemsOf(() => check(node));
    expect(problems).toEqual([expect.stringContaining(mend)]);
    expect(problems[0]).toMatch(/^node "a"/);
  });

  test.each([
    "",
    " ",
    "a/b",
    "$a",
    "broadcast",
    "orchestrator",
    "__proto__",
    "a\nb",
    "a".repeat(201),
    true,
    undefined,
  ])("cannot use the id %j", (id) => {
    expect(problemsOf(() => check(tool(id)))).toEqual([expect.stringContaining('"node_id"')]);
  });

  test.each<[unknown, string]>([
    [null, "the plan must be an object, not null."],
    [[], "the plan must be an object, not a list."],
    [planOf([]), 'the plan: "nodes" must not be empty.'],
    [planOf(["a"]), 'node number 1 must be an object, not the text "a".'],
    [{ ...planOf([tool("a")]), root_task: undefined }, 'the plan: "root_task" is missing. Add it.'],
    [planOf([tool("a"), tool("a")]), 'node "a" is repeated: nodes 1 and 2 have this id. Rename one.'],
  ])("is refused as a whole, case %#", (plan, problem) => {
    expect(problemsOfPlan(plan)).toEqual([problem]);
  });

  test("shows a cycle's path, without the nodes that only follow it", () => {
    const after = (id: string, dependency: string) => tool(id, { depends_on: [dependency] });
    expect(
      problemsOf(() => check(after("z", "a"), after("a", "b"), after("b", "c"), after("c", "a"))),
    ).toEqual([expect.stringContaining(": a -> b -> c -> a.")]);
  });

  test("cannot read a sibling's output", () => {
    expect(() => check(tool("a"), tool("b", { args: { $from: "a" } }))).toThrow(
      'plan.yaml: node "b" has a "$from" with "a", which is not an ancestor. Add it to "depends_on".',
    );
  });

  test("gets all its problems at once, and none for depending on a faulty node", () => {
    const nodes = [{ node_id: "spec", role: "coder" }, tool("code", { depends_on: ["spec", "spek"] })];
    expect(problemsOfPlan(planOf(nodes))).toEqual([
      expect.stringContaining("does not say who"),
      expect.stringContaining('Did you mean "agent_role"?'),
      'node "code" depends on the unknown node "spek". Did you mean "spec"?',
    ]);
  });

  test("gets a short list however many problems it has", () => {
    const problems = problemsOfPlan(planOf(chain(LIMITS.planNodes, (at) => ({ depends_on: [`m${at}`] }))));
    expect(problems).toHaveLength(21);
    expect(problems.at(-1)).toBe("and 99,980 more.");
  });

  test("is refused past a limit, by name", () => {
    const many = (length: number, item: unknown) => Array.from({ length }, () => item);
    const deep: unknown = JSON.parse("[".repeat(70) + "]".repeat(70));
    expect(problemsOfPlan(planOf(many(LIMITS.planNodes + 1, {})))[0]).toContain("limit of 100,000");
    expect(problemsOfPlan(planOf(many(1001, { depends_on: many(1000, "a") })))[0]).toContain(
      "limit of 1,000,000",
    );
    expect(() => check(tool("a", { args: deep }))).toThrow("limit of 64 levels");
    expect(() => check(tool("a", { args: many(33, "x".repeat(2 ** 20)) }))).toThrow("limit of 33,554,432");
  });
});

describe("a zod output_schema", () => {
  const convert = (output_schema: z.ZodType) => {
    const { plan, parsers } = check(agent("a", { output_schema }));
    return { schema: plan.nodes[0]!.output_schema!, parser: parsers.get("a") };
  };

  test("becomes the JSON Schema of what the model must write", () => {
    const { schema } = convert(
      z.object({ size: z.string().transform(Number), tag: z.string().default("x") }),
    );
    expect(schema).toMatchObject({ properties: { size: { type: "string" } }, required: ["size"] });
  });

  test("needs no parser when JSON Schema says it all", () => {
    const tree = z.object({
      email: z.email().describe("Who"),
      score: z.int().min(0).max(5).nullable(),
      kind: z.union([z.enum(["a", "b"]), z.tuple([z.literal(1)])]).optional(),
      get children() {
        return z.array(tree).max(3);
      },
    });
    const { schema, parser } = convert(tree);
    expect(parser).toBeUndefined();
    expect(compileSchema(schema)({ email: "a@example.com", score: null, children: [] })).toBeUndefined();
  });

  test.each<[string, z.ZodType]>([
    ["a refinement", z.string().refine(Boolean)],
    ["a described refinement", z.string().refine(Boolean).describe("Text").optional()],
    ["a transform", z.string().transform(Number)],
    ["a default", z.string().default("a")],
    ["coercion", z.coerce.number()],
    ["a catch", z.number().catch(0)],
    ["a trim", z.string().trim().min(1)],
    ["a custom type", z.custom(Boolean)],
    ["a URL", z.url()],
    ["a lazy refinement", z.lazy(() => z.string().refine(Boolean))],
    ["a refined key", z.record(z.string().refine(Boolean), z.number())],
  ])("keeps its parser for %s, however deep", (_, part) => {
    const schema = z.object({ list: z.array(part) });
    expect(convert(schema).parser).toBe(schema);
  });

  test("leaves a pattern with flags to the parser", () => {
    const { schema, parser } = convert(z.string().regex(/^yes$/i).describe("Agreement"));
    expect(compileSchema(schema)("YES")).toBeUndefined();
    expect(parser).toBeDefined();
  });
});
