import { createEngine } from "troupe";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import {
  agent,
  ask,
  call,
  each,
  eventsOf,
  forever,
  gate,
  nap,
  planOf,
  realEngine,
  scratchFile,
  served,
  simulated,
  toolOf,
} from "../engine/support.ts";
import { finish, pattern, patternOf } from "./support.ts";

const HOUR_MS = 3_600_000;
const waiting = planOf(call("a", "echo", { approval: true }));
const quick = planOf(call("a", "echo"));
const slow = planOf(call("a", "nap", { args: { ms: 5000 } }));

test("a sleep counts downtime, and a timeout keeps what was used before it", () => {
  const patterns = [patternOf("asks", async (step) => [await ask(step), await ask(step)])];
  return simulated(
    { patterns, script: { content: "ok", delay_ms: 4000 } },
    async ({ engine, system, elapsed }) => {
      const run = await engine.start(
        planOf(call("a", "nap", { args: { ms: 60_000 } }), pattern("b", "asks", { timeout_sec: 6 })),
      );
      await system.sleep(5000);
      await run.pause();
      await system.sleep(HOUR_MS);
      const { nodes } = await finish(engine.resume(run.run_id));
      expect([nodes.a.status, nodes.b.error.code]).toEqual(["succeeded", "timeout"]);
      expect(elapsed()).toBe(5000 + HOUR_MS + 2000);
    },
  );
});

test("resumeAll takes up interrupted runs, leaves those that wait or have ended, and says which it cannot take", () =>
  simulated({ store: "shared.db", tools: [{ ...nap, name: "doze" }] }, async ({ engine, system }) => {
    await engine.run(waiting);
    await engine.run(planOf(call("a", "fail")));
    await engine.run(planOf(agent("a")), { budget: { tokens: 1 } });
    const runs = [
      await engine.start(slow),
      await engine.start(planOf(call("a", "doze", { args: { ms: 5000 } }))),
    ];
    await engine.close();
    const next = await createEngine({ system, store: "shared.db", tools: [nap] });
    const { resumed, refused } = await next.resumeAll();
    expect([...resumed, ...refused].map(({ run_id }) => run_id)).toEqual(runs.map(({ run_id }) => run_id));
    expect((await resumed[0].result).status).toBe("succeeded");
  }));

test("a paused run is cancelled for good, even by an engine that lacks its tools", () =>
  simulated({ store: "shared.db" }, async ({ engine, system }) => {
    const { run_id } = await engine.run(waiting);
    const result = await (await createEngine({ system, store: "shared.db" })).cancel(run_id);
    expect(result).toMatchObject({
      status: "cancelled",
      approvals: [],
      nodes: { a: { status: "cancelled" } },
    });
    expect([await finish(engine.resume(run_id)), await engine.cancel(run_id)]).toEqual([result, result]);
  }));

test("two cancels at once both give the cancelled run", () =>
  simulated({}, async ({ engine }) => {
    const { run_id } = await engine.run(waiting);
    const results = await Promise.all([engine.cancel(run_id), engine.cancel(run_id)]);
    expect(results.map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
  }));

describe("an exported run", () => {
  test("goes to another store as JSON, with the same events, and resumes there", () =>
    simulated({}, async ({ engine, system, model }) => {
      const paused = await engine.run(planOf(agent("a"), agent("b", { approval: true, depends_on: ["a"] })));
      const other = await createEngine({ system, store: "other.db", model });
      expect(await other.import(JSON.parse(JSON.stringify(await engine.export(paused.run_id))))).toEqual(
        paused,
      );
      expect(await eventsOf(other, paused.run_id)).toEqual(await eventsOf(engine, paused.run_id));
      expect((await finish(other.approve(paused.run_id))).usage.calls).toBe(2);
    }));

  test.each([
    ["is there already", (archive) => archive, /in the store already/],
    ["has a newer format", (archive) => ({ ...archive, troupe_run: 2 }), /Upgrade Troupe/],
    ["has lost its start", (archive) => ({ ...archive, chunks: archive.chunks.slice(1) }), /damaged/],
    ["is something else", () => "runs", /archive/],
  ])("is refused if it %s", (_, change, message) =>
    simulated({}, async ({ engine }) => {
      const { run_id } = await engine.run(planOf(agent("a")));
      await expect(engine.import(change(await engine.export(run_id)))).rejects.toThrow(message);
    }),
  );
});

test("delete removes any run but one that is under way", () =>
  simulated({}, async ({ engine }) => {
    const run = await engine.start(slow);
    await expect(engine.delete(run.run_id)).rejects.toMatchObject({ code: "run_busy" });
    await run.pause();
    await engine.delete(run.run_id);
    await expect(engine.delete(run.run_id)).rejects.toMatchObject({ code: "unknown_run" });
  }));

test("prune removes ended runs by age or number, with old cached results, and never a paused one", () =>
  simulated({}, async ({ engine, system }) => {
    const cacheable = planOf(agent("a", { cacheable: true }));
    const [paused, old] = [await engine.run(waiting), await engine.run(cacheable)];
    await system.sleep(2 * HOUR_MS);
    const [newer, newest] = [await engine.run(quick), await engine.run(quick)];
    await expect(engine.prune({})).rejects.toThrow(/say what to keep/);
    expect(await engine.prune({ olderThanMs: HOUR_MS })).toEqual([old.run_id]);
    expect(await engine.prune({ keep: 1 })).toEqual([newer.run_id]);
    expect((await engine.runs()).map(({ run_id }) => run_id)).toEqual([newest.run_id, paused.run_id]);
    expect(each((await engine.run(cacheable)).nodes, "cached")).toEqual({ a: undefined });
    expect(await engine.prune({ olderThanMs: 0, keep: Infinity })).toEqual([]);
    expect(each((await engine.run(cacheable)).nodes, "cached")).toEqual({ a: undefined });
  }));

// These come last: a simulation takes the collection of a closed SQLite store for a real timer.
test("two engines in one process do not take each other's runs, and one's cancel reaches the other's tool", async () => {
  const [began, aborted] = [gate(), gate()];
  const wait = toolOf("wait", (_, { signal }) => {
    signal.addEventListener("abort", aborted.open);
    began.open();
    return forever();
  });
  const setting = { store: scratchFile(), threads: 0, tools: [wait] };
  const [owner, other] = [await realEngine(setting), await realEngine(setting)];
  const run = await owner.start(planOf(call("a", "wait")));
  await began.opened;
  await expect(other.resume(run.run_id)).rejects.toMatchObject({ code: "run_busy" });
  expect(await other.cancel(run.run_id)).toEqual(await run.result);
  await aborted.opened;
});

describe("a resume that would move to DeepSeek is refused", () => {
  const consult = toolOf("consult", async (_, step) => [await ask(step), await step.approve("More?")]);
  test.each([
    ["for an agent", agent("a", { approval: true }), (config) => ({ model: config })],
    [
      "for one tier, when the others were there already",
      agent("a", { approval: true }),
      (config) => ({ models: { coding: config } }),
    ],
    ["for a tool that calls a model", call("a", "consult"), (config) => ({ model: config })],
  ])("%s", async (_, node, models) => {
    vi.stubEnv("DEEPSEEK_API_KEY", "");
    onTestFinished(() => vi.unstubAllEnvs());
    const { config } = await served();
    const setting = { store: scratchFile(), threads: 0, tools: [consult], model: undefined };
    const { run_id } = await (await realEngine({ ...setting, ...models(config) })).run(planOf(node));
    const forgetful = await realEngine(setting);
    const refusal = /began on http:\/\/127.0.0.1.*would now go to DeepSeek/;
    await expect(forgetful.resume(run_id)).rejects.toThrow(refusal);
    await expect(forgetful.approve(run_id)).rejects.toThrow(refusal);
  });
});
