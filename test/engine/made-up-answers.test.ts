import { createEngine } from "troupe";
import { scriptedModel, simulate } from "troupe/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { agent, each, eventsOf, ofType, planOf, range, toolOf } from "./support.ts";

// Nothing listens there, so a call that left the simulation could only fail.
const server = { id: "big", base_url: "http://127.0.0.1:9/v1", api_key_env: "TROUPE_TEST_UNSET_KEY" };

async function runOf(plan, { seed, input, ...options } = {}) {
  const scenario = async (system) => {
    const engine = await createEngine({ system, model: server, ...options });
    const result = await engine.run(plan, { input });
    return { ...result, events: await eventsOf(engine, result.run_id) };
  };
  return (await simulate(scenario, { seed })).value;
}

test("a simulated server needs no key, is labelled as scripted, and keeps its prices and limits", async () => {
  const model = { ...server, prices: { input: 1, output: 2 }, max_output_tokens: 500 };
  const { status, usage, events } = await runOf(planOf(agent("a")), { model });
  expect(status).toBe("succeeded");
  expect(usage.cost_usd).toBeGreaterThan(0);
  expect(ofType(events, "llm:request")[0].payload).toMatchObject({ model: "scripted:big", max_tokens: 500 });
});

test("an adapter that the test supplies stays", async () => {
  const models = { mine: scriptedModel({ default: "Mine." }) };
  const { nodes } = await runOf(planOf(agent("a", { model: "mine" }), agent("b")), { models });
  expect(each(nodes, "output")).toEqual({ a: "Mine.", b: expect.stringContaining("Made-up") });
});

test("answers are the same under every schedule, though nodes finish in varying orders", async () => {
  const plan = planOf(agent("a"), agent("b"), agent("c", { depends_on: ["a", "b"] }));
  const runs = await Promise.all(range(12).map((seed) => runOf(plan, { seed })));
  const firsts = runs.map(({ events }) => ofType(events, "agent:dispatch:complete")[0].node_id);
  expect(new Set(firsts)).toEqual(new Set(["a", "b"]));
  for (const { nodes } of runs) expect(nodes).toEqual(runs[0].nodes);
});

test("a change upstream shows downstream", async () => {
  const after = async (description) =>
    (await runOf(planOf(agent("a", { description }), agent("b", { depends_on: ["a"] })))).nodes.b.output;
  expect(await after("One thing")).not.toBe(await after("Another"));
});

const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree);
  },
});

test.each([
  ["bounds", z.object({ n: z.int().min(3).max(5), code: z.string().max(2), one: z.array(z.null()).max(1) })],
  ["formats", z.object({ id: z.uuid(), to: z.email(), at: z.iso.datetime(), url: z.url() })],
  ["unions", z.array(z.union([z.enum(["low", "high"]), z.tuple([z.number(), z.boolean()])]))],
  ["records", z.record(z.string(), z.json())],
  ["recursion", Tree],
  ["patterns", { type: "string", pattern: "^[A-Z]{3}-\\d+$" }],
  ["definitions", { $ref: "#/definitions/n", definitions: { n: { type: "integer", multipleOf: 7 } } }],
])("an answer fits a schema with %s at the first try", async (_, output_schema) => {
  const { status, usage } = await runOf(planOf(...range(8).map((n) => agent(`n${n}`, { output_schema }))));
  expect({ status, calls: usage.calls }).toEqual({ status: "succeeded", calls: 8 });
});

test("an agent calls its tools once, with arguments that fit, and then answers", async () => {
  const calls = [];
  const tools = [toolOf("look", (args) => calls.push(args), { input: z.object({ line: z.int().min(1) }) })];
  const { nodes } = await runOf(planOf(agent("a")), { tools, roles: [{ name: "coder", tools: ["look"] }] });
  expect(calls).toEqual([{ line: expect.any(Number) }]);
  expect(nodes.a.output).toContain("Made-up");
});
