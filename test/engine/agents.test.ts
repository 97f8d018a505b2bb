import { scriptedModel } from "troupe/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  agent,
  ofType,
  outcomeOf,
  planOf,
  promptOf,
  range,
  requestsOf,
  simulated,
  toolOf,
} from "./support.ts";

const use = (name, args = {}) => ({ name, arguments: args });
const add = toolOf("add", ({ a, b }) => a + b, { input: z.object({ a: z.number(), b: z.number() }) });
const withTools = { tools: [add], roles: [{ name: "coder", tools: ["add", "nap", "fail"] }] };
const toolAnswers = (request) =>
  request.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

describe("a role", () => {
  test("brings its tier and temperature, unless the node names a model", async () => {
    const models = Object.fromEntries(
      ["reasoning", "general", "coding"].map((tier) => [tier, scriptedModel()]),
    );
    const roles = ["planner", "architect", "coder", "reviewer", "tester", "summarizer", "arbiter"];
    const nodes = roles.map((role) => agent(role, { agent_role: role }));
    await outcomeOf(planOf(...nodes, agent("named", { model: "deepseek-v3" })), { models });
    const asked = (tier) =>
      Object.fromEntries(
        models[tier].requests.map(({ caller, temperature }) => [caller.node_id, temperature]),
      );
    expect(asked("reasoning")).toEqual({ planner: 0.3, architect: 0.4, arbiter: 0.1 });
    expect(asked("general")).toEqual({ reviewer: 0.5, summarizer: 0.6, named: 0.2 });
    expect(asked("coding")).toEqual({ coder: 0.2, tester: 0.3 });
  });

  test("brings its checklist and conventions, which can be replaced", async () => {
    const plan = planOf(agent("code"), agent("review", { agent_role: "reviewer", depends_on: ["code"] }));
    const systemsOf = async (roles) =>
      (await outcomeOf(plan, { roles })).requests.map(({ messages }) => messages[0].content);
    const [coder, reviewer] = await systemsOf([]);
    expect(coder).toContain("parameterized queries");
    expect(reviewer).toMatch(/OWASP Top 10.*Input validation.*Auth bypass.*cryptography/s);
    expect(
      await systemsOf([
        { name: "coder", conventions: "Use tabs." },
        { name: "reviewer", checklist: ["Spelling"] },
      ]),
    ).toEqual([
      expect.stringMatching(/conventions:\nUse tabs\.$/),
      expect.stringMatching(/checklist:\n- Spelling$/),
    ]);
  });

  test("can be added at run time, and a run under way keeps the one that it began with", () =>
    simulated({ script: { content: "Done", delay_ms: 10 } }, async ({ engine, model }) => {
      const plan = planOf(agent("a"), agent("b", { agent_role: "poet", depends_on: ["a"] }));
      await expect(engine.start(plan)).rejects.toThrow('unknown role "poet"');
      engine.addRole({ name: "poet", prompt: "Rhyme." });
      const run = await engine.start(plan);
      engine.addRole({ name: "poet", prompt: "Never rhyme." });
      await run.result;
      await engine.run(plan);
      expect(requestsOf(model.requests, "b").map(({ messages }) => messages[0].content)).toEqual([
        "Rhyme.",
        "Never rhyme.",
      ]);
      expect(() => engine.addRole({ name: "poet", tools: ["eco"] })).toThrow('Did you mean "echo"?');
    }));
});

test("an agent sees its ancestors' results, and nobody else's history or tools", async () => {
  const script = {
    nodes: {
      a: [{ content: "private", tool_calls: [use("nap", { ms: 5 })] }, "Result A"],
      sibling: "Result S",
    },
  };
  const plan = planOf(
    agent("a"),
    agent("sibling"),
    agent("b", { agent_role: "reviewer", depends_on: ["a"] }),
  );
  const { requests } = await outcomeOf(plan, { script, ...withTools });
  const [own] = requestsOf(requests, "b");
  expect([own.messages.length, own.tools]).toEqual([2, []]);
  expect(promptOf(own)).toContain("Result A");
  expect(promptOf(own)).not.toMatch(/private|Result S/);
  expect(requestsOf(requests, "a")[0].tools).toMatchObject([
    { name: "add", parameters: { required: ["a", "b"] } },
    { name: "nap" },
    { name: "fail" },
  ]);
});

test("answers stream to onDelta, reasoning apart from content", () =>
  simulated(
    { script: { reasoning: "Let me think about this one.", content: "An answer in several pieces." } },
    async ({ engine }) => {
      const heard = { reasoning: [], content: [] };
      await engine.run(planOf(agent("a")), { onDelta: ({ kind, text }) => heard[kind].push(text) });
      expect(heard).toEqual({
        reasoning: ["Let me think abo", "ut this one."],
        content: ["An answer in sev", "eral pieces."],
      });
    },
  ));

describe("tool calls", () => {
  test("of one turn overlap, and are answered in the order asked", async () => {
    const script = [
      { tool_calls: [use("nap", { ms: 90 }), use("nap", { ms: 100 }), use("add", { a: 1, b: 2 })] },
      "Done",
    ];
    const { nodes, requests, ms } = await outcomeOf(planOf(agent("a")), { script, ...withTools });
    expect([nodes.a.output, ms, toolAnswers(requests[1])]).toEqual(["Done", 100, ["null", "null", "3"]]);
  });

  test("that go wrong are told to the model, and one outside its role is not run", async () => {
    const script = [
      { tool_calls: [use("fail"), use("add", { a: 1 }), use("add", "{oops"), use("echo")] },
      "Done",
    ];
    const { requests, events } = await outcomeOf(planOf(agent("a")), { script, ...withTools });
    expect(toolAnswers(requests[1])).toEqual(
      ["It broke", "do not fit", "JSON", 'no tool named "echo"'].map((part) => expect.stringContaining(part)),
    );
    expect(ofType(events, "tool:use").map(({ payload }) => payload.tool)).not.toContain("echo");
  });

  test.each([
    [undefined, 20],
    [3, 3],
  ])("without end stop at the turn limit (max_turns %s)", async (max_turns, turns) => {
    const script = { tool_calls: [use("add", { a: 1, b: 2 })] };
    const { nodes, requests } = await outcomeOf(planOf(agent("a", { max_turns })), { script, ...withTools });
    expect([nodes.a.error.code, requests.length]).toEqual(["turn_limit", turns]);
  });
});

describe("an answer", () => {
  const output_schema = { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"] };

  test("that does not fit is asked for again, with its fault", async () => {
    const script = [{ json: {} }, 'Here:\n```json\n{"ok": true}\n```'];
    const { nodes, requests } = await outcomeOf(planOf(agent("a", { output_schema })), { script });
    expect(nodes.a.output).toEqual({ ok: true });
    expect(requests[0].output_schema).toEqual(output_schema);
    expect(requests[1].messages.at(-1).content).toContain('must have the field "ok"');
  });

  test.each([
    ["never fits", "prose", { output_schema }],
    ["is always empty", " ", {}],
  ])("that %s fails the node after three tries", async (_, script, fields) => {
    const { nodes, requests } = await outcomeOf(planOf(agent("a", fields)), { script });
    expect([nodes.a.error.code, requests.length]).toEqual(["bad_output", 3]);
  });

  test.each([
    ["length", "output_cut"],
    ["content_filter", "output_filtered"],
  ])("that ends by %s is never a success, even if it fits", async (finish_reason, code) => {
    const script = { json: { ok: true }, finish_reason };
    const { nodes } = await outcomeOf(planOf(agent("a", { output_schema })), { script });
    expect(nodes.a).toMatchObject({ status: "failed", output: null, error: { code } });
  });
});

test("token_budget caps each call at what is left, and ends the node when nothing is", async () => {
  const script = { tool_calls: [use("add", { a: 1, b: 2 })], usage: { output_tokens: 50 } };
  const { nodes, requests } = await outcomeOf(planOf(agent("a", { token_budget: 100 })), {
    script,
    ...withTools,
  });
  expect([nodes.a.error.code, ...requests.map(({ max_tokens }) => max_tokens)]).toEqual([
    "token_budget",
    100,
    50,
  ]);
});

test("usage is summed and priced, and a server that reports none is not free", async () => {
  const script = { content: "Done", usage: { input_tokens: 1000, output_tokens: 100 } };
  const limits = { prices: { input: 1, output: 10 } };
  const { usage } = await outcomeOf(planOf(agent("a"), agent("b")), { script, limits });
  expect(usage).toEqual({
    calls: 2,
    input_tokens: 2000,
    output_tokens: 200,
    cost_usd: 0.004,
    unpriced_calls: 0,
    estimated_calls: 0,
  });
  const silent = await outcomeOf(planOf(agent("a")), { script: { content: "Done", usage: null }, limits });
  expect(silent.usage.cost_usd).toBeGreaterThan(0);
});

describe("a model's error", () => {
  test("that may pass is retried within the attempt, no sooner than the server asks", async () => {
    const replies = [
      { error: { status: 429, message: "Slow down", retry_after_ms: 20_000 } },
      { content: "Half of an answer", cut: true },
      "Done",
    ];
    const { nodes, ms, usage } = await outcomeOf(planOf(agent("a")), { script: () => replies.shift() });
    expect([nodes.a.output, nodes.a.attempts, usage.calls]).toEqual(["Done", 1, 1]);
    expect(ms).toBeGreaterThan(20_000);
  });

  test.each([
    [503, 5],
    [401, 1],
  ])("of status %i fails the node after %i tries", async (status, tries) => {
    const { nodes, requests } = await outcomeOf(planOf(agent("a")), {
      script: { error: { status, message: "No luck" } },
    });
    expect([nodes.a.error.message, requests.length]).toEqual([expect.stringContaining("No luck"), tries]);
  });
});

test("max_in_flight holds across runs, and the urgent go first", () =>
  simulated(
    { script: { content: "Done", delay_ms: 100 }, limits: { max_in_flight: 2 } },
    async ({ engine, system, model, elapsed }) => {
      const runs = range(5).map(() => engine.run(planOf(agent("usual"))));
      await system.sleep(50);
      await Promise.all([...runs, engine.run(planOf(agent("urgent", { priority: "urgent" })))]);
      expect(elapsed()).toBe(300);
      expect(model.requests.slice(2, 4).map(({ caller }) => caller.node_id)).toContain("urgent");
    },
  ));
