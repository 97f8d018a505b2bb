import { describe, expect, test } from "vitest";
import { agent, ask, call, planOf, range, simulated, toolOf } from "../engine/support.ts";
import { finish, pattern, patternOf } from "./support.ts";

/** Runs `before` as a node, and replays it with `today` in its place. */
function replayOf(before, today = before, { fields, budget, ...options } = {}) {
  let code = before;
  return simulated(
    { patterns: [patternOf("code", (step) => code(step))], ...options },
    async ({ engine }) => {
      const { run_id } = await engine.run(planOf(pattern("a", "code", fields)), { budget });
      code = today;
      return engine.replay(run_id);
    },
  );
}

test("a replay calls no model or tool, counts the recorded tokens and leaves the journal as it was", () => {
  let effects = 0;
  const tools = [toolOf("act", () => ++effects, { effect: "once" })];
  const script = { nodes: { a: [{ tool_calls: [{ name: "act", arguments: {} }] }, "Done."] } };
  return simulated(
    { tools, script, roles: [{ name: "coder", tools: ["act"] }] },
    async ({ engine, model }) => {
      const { run_id, usage } = await engine.run(
        planOf(agent("a"), call("b", "act"), agent("c", { depends_on: ["a", "b"] })),
      );
      const before = await engine.export(run_id);
      const tokens = usage.input_tokens + usage.output_tokens;
      expect(await engine.replay(run_id)).toMatchObject({ attempts: 3, tokens, divergence: null });
      expect([effects, model.requests.length]).toEqual([2, 3]);
      expect(await engine.export(run_id)).toEqual(before);
    },
  );
});

test("a changed role is found at its first node, with both prompts", () =>
  simulated({}, async ({ engine }) => {
    const { run_id } = await engine.run(
      planOf(
        agent("a", { agent_role: "planner" }),
        agent("b", { depends_on: ["a"] }),
        agent("c", { depends_on: ["b"] }),
      ),
    );
    engine.addRole({ name: "coder", prompt: "You rhyme." });
    expect((await engine.replay(run_id)).divergence).toMatchObject({
      node_id: "b",
      reason: "Message 1 of a prompt has changed.",
      recorded: { role: "system" },
      today: { content: expect.stringContaining("You rhyme.") },
    });
  }));

describe("a replay finds", () => {
  const first = (step) => step.tool("echo", 1);
  test.each([
    ["other arguments", (step) => step.tool("echo", 2), /has changed/],
    ["a new call", (step) => first(step).finally(() => ask(step)), /was not before/],
    ["a dropped call", () => 1, /no longer made/],
    ["another output", (step) => first(step).then(() => 2), /ends differently/],
    ["a new failure", (step) => first(step).then(() => Promise.reject(new Error("No"))), /ends differently/],
    ["code that never ends", (step) => first(step).then(() => new Promise(() => {})), /no longer/],
  ])("%s", async (_, today, reason) => {
    expect((await replayOf(first, today)).divergence.reason).toMatch(reason);
  });
});

describe("a replay raises no false alarm over", () => {
  const caught = (work) => (step) => work(step).catch(({ code }) => step.tool("echo", code));
  test.each([
    ["time and chance", async (step) => [await step.now(), await step.sleep(9000), await step.random()]],
    [
      "the board",
      async (step) => [await step.board.update("a", (n = 0) => n + 1), await step.board.get("a")],
    ],
    ["a refused write", caught((step) => step.board.set("theirs", 1))],
    ["a tool that failed", caught((step) => step.tool("fail"))],
    ["a tool that does not exist", caught((step) => step.tool("nothing"))],
    ["a model that does not exist", caught((step) => step.model({ model: "nothing", messages: [] }))],
    [
      "a spent token_budget",
      caught((step) => ask(step).then(() => ask(step))),
      { fields: { token_budget: 2 } },
    ],
    ["a model with no prices", caught(ask), { budget: { usd: 1 } }],
    ["a timeout", (step) => step.sleep(9000), { fields: { timeout_sec: 1, max_retries: 1 } }],
    ["retries", (step) => step.tool(step.attempt < 3 ? "fail" : "echo"), { fields: { max_retries: 2 } }],
    ["redaction", (step) => ask(step, "hunter2"), { redact: ["hunter2"], script: "hunter2" }],
  ])("%s", async (_, code, options) => {
    expect((await replayOf(code, code, options)).divergence).toBeNull();
  });

  test.each(range(8))("the order in which parallel calls ended (seed %i)", async (seed) => {
    const race = async (step) => {
      const order = [];
      const runner = async (own, at) => {
        await own.sleep(Math.floor((await own.random()) * 3) * 10);
        await ask(own);
        order.push(at);
      };
      await Promise.all(range(4).map((at) => step.scope("runner", (own) => runner(own, at))));
      return order;
    };
    const script = () => ({ content: "ok", delay_ms: 1 + (calls++ % 3) * 7 + calls / 8 });
    let calls = seed;
    expect((await replayOf(race, race, { seed, script })).divergence).toBeNull();
  });

  test("a failed run that was resumed, its fork, or a cached output", () =>
    simulated(
      { tools: [toolOf("flaky", (_, step) => step.tool(step.attempt > 1 ? "echo" : "fail"))] },
      async ({ engine }) => {
        const plan = planOf(
          call("a", "flaky"),
          agent("b", { depends_on: ["a"] }),
          agent("c", { cacheable: true }),
        );
        const runs = [await engine.run(plan), await engine.run(plan)];
        await finish(engine.resume(runs[0].run_id));
        runs.push(await finish(engine.fork(runs[0].run_id, { from: "b", prompt: "Again" })));
        for (const { run_id } of runs) expect((await engine.replay(run_id)).divergence).toBeNull();
      },
    ));
});
