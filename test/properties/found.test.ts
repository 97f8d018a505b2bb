// Faults that the properties look for, each in its smallest form.
import { createEngine } from "troupe";
import { explore } from "troupe/testing";
import { expect, test } from "vitest";
import {
  agent,
  call,
  echo,
  forever,
  gate,
  outcomeOfCode,
  planOf,
  simulated,
  toolOf,
} from "../engine/support.ts";

const patternOf = (code) => ({ name: "code", run: (_, step) => code(step) });
const patternPlan = planOf({ node_id: "a", pattern: "code" });

/** The slower scope is the first to be started, and needs the fewer calls. */
async function race(step) {
  const slow = step.scope("slow", (own) => own.sleep(80).then(() => "slow"));
  const quick = step.scope("quick", async (own) => {
    for (const ms of [5, 5, 5]) await own.sleep(ms);
    return "quick";
  });
  const winner = await step.tool(echo.name, await Promise.race([slow, quick]));
  await step.sleep(1000);
  return winner;
}

test.each([
  ["had ended too", 500],
  ["was still under way", 40],
])("a race keeps its winner when it is resumed, if the loser %s", async (_, pauseAtMs) => {
  const { nodes } = await simulated({ patterns: [patternOf(race)] }, async ({ engine, system }) => {
    const run = await engine.start(patternPlan);
    await system.sleep(pauseAtMs);
    await run.pause();
    await system.sleep(10_000);
    return (await engine.resume(run.run_id)).result;
  });
  expect(nodes.a).toMatchObject({ output: "quick", error: null });
});

test("a resumed tool that no longer makes a recorded call is not held up for good", async () => {
  let runs = 0;
  const fickle = toolOf("fickle", async (_, step) => {
    if (runs++ === 0) await step.scope("first", (own) => own.now());
    await step.sleep(100);
  });
  const { status } = await simulated({ tools: [fickle] }, async ({ engine, system }) => {
    const run = await engine.start(planOf(call("a", "fickle")));
    await system.sleep(50);
    await run.pause();
    return (await engine.resume(run.run_id)).result;
  });
  expect(status).toBe("succeeded");
});

test("a sleep gives nothing in a replay, as it does in a run", async () => {
  const patterns = [patternOf(async (step) => [await step.sleep(1)])];
  const replay = await simulated({ patterns }, async ({ engine }) =>
    engine.replay((await engine.run(patternPlan)).run_id),
  );
  expect(replay.divergence).toBeNull();
});

test("a run can be forked after a call in doubt was answered", async () => {
  const begun = gate();
  let calls = 0;
  const pay = toolOf("pay", () => (calls++ === 0 ? (begun.open(), forever()) : "paid"), { effect: "once" });
  const fork = await simulated({ tools: [pay] }, async ({ engine }) => {
    const run = await engine.start(planOf(call("a", "pay"), agent("b", { depends_on: ["a"] })));
    await begun.opened;
    await run.pause();
    await (
      await engine.approve(run.run_id)
    ).result;
    return (await engine.fork(run.run_id, { from: "b" })).result;
  });
  expect(fork).toMatchObject({ status: "succeeded", nodes: { a: { output: "paid" } } });
  expect(calls).toBe(2);
});

test("messages from the parallel scopes of one node are read in program order, whichever came first", async () => {
  const sendAfter = (step, ms) =>
    step.scope("sender", async (own) => {
      await own.sleep(ms);
      await own.send({ type: "handoff", target: "reader", payload: ms });
    });
  const { nodes } = await outcomeOfCode({
    writer: (step) => Promise.all([sendAfter(step, 20), sendAfter(step, 10)]),
    reader: {
      depends_on: ["writer"],
      code: async (step) => (await step.inbox()).map(({ payload }) => payload),
    },
  });
  expect(nodes.reader.output).toEqual([20, 10]);
});

test("a pause never fails the function that it interrupts", () =>
  explore(
    async (system) => {
      const begun = gate();
      const busy = patternOf(async (step) => {
        begun.open();
        for (let left = 8; left > 0; left--) await step.now();
      });
      const engine = await createEngine({ system, patterns: [busy] });
      const run = await engine.start(patternPlan);
      await begun.opened;
      await run.pause();
      expect((await (await engine.resume(run.run_id)).result).nodes.a).toMatchObject({
        error: null,
        attempts: 1,
      });
    },
    { runs: 100 },
  ));

test("a pattern that failed while another of its scopes was making a call replays as it ran", () =>
  explore(
    async (system) => {
      const hasty = patternOf((step) =>
        Promise.all([
          step.scope("writer", (own) => own.board.increment("a")),
          step.scope("thrower", () => Promise.reject(new Error("It broke."))),
        ]),
      );
      const engine = await createEngine({ system, patterns: [hasty] });
      expect((await engine.replay((await engine.run(patternPlan)).run_id)).divergence).toBeNull();
    },
    { runs: 20 },
  ));

test("a scope that fails lets the others end, so that timing does not decide what they leave behind", async () => {
  const { nodes, board } = await outcomeOfCode({
    a: (step) =>
      Promise.all([
        step.scope("writer", (own) => own.sleep(100).then(() => own.board.increment("a"))),
        step.scope("thrower", () => Promise.reject(new Error("It broke."))),
      ]),
  });
  expect(nodes.a.error.message).toBe("It broke.");
  expect(board).toEqual({ a: 1 });
});
