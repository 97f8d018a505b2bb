import { expect, test } from "vitest";
import { z } from "zod";
import {
  ask,
  call,
  killPool,
  outcomeOf,
  outcomeOfCode,
  planOf,
  range,
  simulated,
  toolOf,
} from "./support.ts";

/** Runs one pattern, and kills its orchestrator after a second. */
function throughACrash(run, { node, others = [], ...options } = {}) {
  return simulated(
    { ...options, patterns: [{ name: "p", run: (_, step) => run(step) }] },
    async ({ engine, system, model, elapsed }) => {
      const started = await engine.start(planOf({ node_id: "a", pattern: "p", ...node }, ...others));
      await system.sleep(1000);
      killPool(system);
      return { ...(await started.result), requests: model.requests, ms: elapsed() };
    },
  );
}

test("a step says where it stands", async () => {
  const code = ({ run_id, node_id, attempt, input, inputs }) => ({ run_id, node_id, attempt, input, inputs });
  const { nodes, run_id } = await outcomeOfCode(
    { a: () => 1, b: { code, depends_on: ["a"] } },
    { input: "in" },
  );
  expect(nodes.b.output).toEqual({ run_id, node_id: "b", attempt: 1, input: "in", inputs: { a: 1 } });
});

test("code that runs again gets every finished call back, and sleeps only for what is left", async () => {
  let counted = 0;
  const passes = [];
  const { nodes, board, requests, ms } = await throughACrash(
    async (step) => {
      passes.push([
        step.key,
        await step.now(),
        await step.random(),
        await ask(step),
        await step.tool("count"),
        await step.tool("fail").catch(({ code, message }) => [code, message]),
        await step.board.get("a"),
        await step.board.increment("a"),
        await step.board.update("a", (n) => n * 10),
        await step.board.edit("a/doc", (draft) => (draft.n = (draft.n ?? 0) + 1)),
        await step.send({ type: "handoff", payload: "hello" }),
        await step.inbox(),
        await step.scope("inner", async (own) => [own.key, await own.random()]),
      ]);
      await step.sleep(5000);
    },
    { tools: [toolOf("count", () => ++counted, { effect: "once" })] },
  );
  expect(passes).toHaveLength(2);
  expect(JSON.stringify(passes[1])).toBe(JSON.stringify(passes[0]));
  expect([nodes.a.attempts, counted, requests.length, ms]).toEqual([1, 1, 1, 5000]);
  expect(board).toEqual({ a: 10, "a/doc": { n: 1 } });
});

test("an update that threw throws again, though the entry has changed since", async () => {
  const spend = (n = 0) => (n > 0 ? n - 1 : Promise.reject(new Error("Nothing left.")));
  const refill = toolOf("refill", async (_, step) => (await step.sleep(100), step.board.increment("x")));
  const { nodes, board } = await throughACrash(
    async (step) => {
      const left = await step.board.update("x", spend).catch(({ message }) => message);
      await step.sleep(5000);
      return left;
    },
    { node: { writes: ["x"] }, others: [call("b", "refill", { writes: ["x"] })], tools: [refill] },
  );
  expect([nodes.a.output, board.x]).toEqual(["Nothing left.", 1]);
});

test("a crash gives back none of the token_budget, even what a finished tool spent", async () => {
  const { requests } = await throughACrash(
    async (step) => (await step.tool("think"), await ask(step), await step.sleep(5000), ask(step)),
    {
      node: { token_budget: 100 },
      script: { content: "Hi", usage: { output_tokens: 30 } },
      tools: [toolOf("think", (_, step) => ask(step))],
    },
  );
  expect(requests.map(({ max_tokens }) => max_tokens)).toEqual([100, 70, 40]);
});

test("code that asks for something else the second time fails as diverged", async () => {
  let pass = 0;
  const { nodes } = await throughACrash(
    async (step) => (await step.tool("echo", ++pass).catch(() => {}), step.sleep(5000)),
  );
  expect(nodes.a.error.code).toBe("diverged");
});

test("scopes overlap and each has its own key, while calls that overlap in one scope are refused", async () => {
  const { nodes, ms } = await outcomeOfCode({
    a: (step) =>
      Promise.all(range(3).map(() => step.scope("same", async (own) => (await own.sleep(100), own.key)))),
    b: (step) => Promise.all([step.now(), step.now()]),
  });
  expect([new Set(nodes.a.output).size, ms, nodes.b.error.code]).toEqual([3, 100, "overlapping_calls"]);
});

test("a call that nobody awaited still ends before its node does, or fails it", async () => {
  const { nodes, board } = await outcomeOfCode({
    a: (step) => void step.board.set("a", 1),
    b: (step) => void step.tool("fail"),
  });
  expect([board, nodes.b.error.message]).toEqual([{ a: 1 }, "It broke."]);
});

test("step.model offers the tools that it names, and joins a prompt's parts", async () => {
  const asked = {
    messages: [{ role: "user", content: ["a", "b"] }],
    tools: ["echo"],
    temperature: 1,
    max_tokens: 9,
  };
  const { nodes, requests } = await outcomeOfCode({ a: (step) => step.model(asked) }, { script: "Hi" });
  expect(nodes.a.output).toMatchObject({ content: "Hi", finish_reason: "stop" });
  expect(requests).toMatchObject([{ ...asked, messages: [{ content: "ab" }], tools: [{ name: "echo" }] }]);
});

test.each([
  ["unknown_tool", (step) => step.tool("eco")],
  ["unknown_model", (step) => step.model({ model: "genral", messages: [] })],
  ["bad_argument", (step) => step.sleep(NaN)],
  ["not_json", () => new Map()],
  ["EMINE", () => Promise.reject(Object.assign(new Error("Mine"), { code: "EMINE" }))],
  ["tool_failed", () => Promise.reject(undefined)],
])("a fault in a pattern fails its node as %s", async (code, a) => {
  expect((await outcomeOfCode({ a })).nodes.a.error.code).toBe(code);
});

test("a tool's input schema fills in defaults, and refuses written arguments before the run", async () => {
  const tools = [
    toolOf("greet", ({ name }) => name, { input: z.object({ name: z.string().default("you") }) }),
  ];
  expect((await outcomeOf(planOf(call("a", "greet")), { tools })).nodes.a.output).toBe("you");
  await expect(outcomeOf(planOf(call("a", "greet", { args: { name: 1 } })), { tools })).rejects.toThrow(
    'node "a": its "args" do not fit',
  );
});

test("a function that calls itself without end fails at the limit of nesting", async () => {
  const tools = [toolOf("again", (_, step) => step.tool("again"))];
  const { nodes } = await outcomeOf(planOf(call("a", "again")), { tools });
  expect(nodes.a.error).toMatchObject({ code: "too_large", message: expect.stringContaining("limit of 64") });
});

test("an adapter that leaves out what it must say is named", async () => {
  const model = { id: "mine", complete: async () => ({ content: "Hi" }) };
  const { nodes } = await outcomeOfCode({ a: (step) => ask(step) }, { model });
  expect(nodes.a.error).toMatchObject({ code: "bad_adapter", message: expect.stringContaining('"mine"') });
});
