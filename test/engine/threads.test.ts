import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { threadId } from "node:worker_threads";
import { lifecycle } from "troupe/runtime";
import { scriptedModel } from "troupe/testing";
import { describe, expect, test } from "vitest";
import * as tools from "./modules/tools.js";
import {
  agent,
  call,
  each,
  eventsOf,
  gate,
  ofType,
  planOf,
  range,
  realEngine,
  requestsOf,
  scratchFile,
  served,
  toolOf,
} from "./support.ts";

/** A tool on the host that holds its callers until `open`. `full` resolves once `count` have come. */
function holder(count = 1) {
  const [full, { open, opened }] = [gate(), gate()];
  let come = 0;
  const hold = toolOf("hold", () => (++come === count && full.open(), opened), { effect: "idempotent" });
  return { hold, open, full: full.opened };
}

const HOLDING_AGENT = [{ tool_calls: [{ name: "hold", arguments: {} }] }, "Done"];
const roles = [{ name: "coder", tools: ["hold"] }];

describe("a tool with a module", () => {
  test.each([0, 1])(
    "runs on a worker if there is one, and a closure on the host (%i threads)",
    async (threads) => {
      const engine = await realEngine({ threads, tools: [tools.where, toolOf("here", () => threadId)] });
      const { nodes, board } = await engine.run(
        planOf(...range(20).map((at) => call(`n${at}`, "where", { writes: ["total"] }))),
      );
      const { thread, host } = nodes.n0.output;
      expect([thread === threadId, host, board.total]).toEqual([threads === 0, threadId, 20]);
    },
  );

  test.each([tools.spinBefore, tools.spinAfter])(
    "that spins ($name) fails with its reason, and 99 other runs finish",
    async (spinner) => {
      const { hold, open, full } = holder(99);
      const engine = await realEngine({ watchdogMs: 2000, tools: [spinner, tools.held, hold] });
      const others = range(99).map((n) => engine.run(planOf(call("held", "held", { args: { n } }))));
      await full;
      const { nodes } = await engine.run(planOf(call("a", spinner.name)));
      open();
      expect(nodes.a.error).toEqual({
        code: "thread_died",
        message: expect.stringMatching(/brought its thread down.*2000 ms/),
      });
      expect(
        (await Promise.all(others)).map((result) => [result.nodes.held.output, result.board["held/count"]]),
      ).toEqual(range(99).map((n) => [n, 1]));
    },
  );

  test("that exits fails, and puts a bystander in doubt only if that must run once", async () => {
    const { hold, open, full } = holder(2);
    const model = scriptedModel({ content: "Hi", usage: { output_tokens: 30 } });
    const engine = await realEngine({ model, tools: [tools.quit, tools.heldOnce, tools.thinker, hold] });
    const bystanders = engine.run(
      planOf(call("once", "held_once"), call("pure", "thinker", { token_budget: 100 })),
    );
    await full;
    expect((await engine.run(planOf(call("a", "quit")))).nodes.a.error.code).toBe("thread_died");
    open();
    expect(await bystanders).toMatchObject({
      in_doubt: [{ tool: "held_once" }],
      nodes: { pure: { status: "succeeded" } },
    });
    expect(model.requests.map(({ max_tokens }) => max_tokens)).toEqual([100, 70]);
  });

  test("that its module does not export fails its node", async () => {
    const engine = await realEngine({ tools: [{ ...tools.where, name: "lost" }] });
    expect((await engine.run(planOf(call("a", "lost")))).nodes.a.error.code).toBe("bad_module");
  });
});

test.each(["orchestrator", "agent", "journal"])(
  "a run over HTTP and SQLite outlives its %s's thread",
  async (victim) => {
    const { hold, open, full } = holder(20);
    const { config, requests } = await served(HOLDING_AGENT);
    const engine = await realEngine({
      store: scratchFile(),
      threads: 2,
      model: config,
      tools: [hold],
      roles,
    });
    const run = await engine.start(planOf(...range(20).map((at) => agent(`n${at}`))));
    await full;
    const threads = ofType(await eventsOf(engine, run.run_id), "agent:dispatch").map(
      ({ payload }) => payload.thread,
    );
    const [orchestrator] = threads;
    const victims = {
      orchestrator,
      agent: threads.find((thread) => thread !== orchestrator),
      journal: engine.system.reservedThreads[0],
    };
    engine.system.killThread(victims[victim]);
    open();
    const { status, nodes, usage } = await run.result;
    expect([status, usage.calls, new Set(Object.values(each(nodes, "attempts")))]).toEqual([
      "succeeded",
      40,
      new Set([1]),
    ]);
    expect(requests.filter(({ messages }) => messages.length === 2)).toHaveLength(20);
  },
);

test("a run that one engine closed on is resumed by the next, which needs its tools", async () => {
  const { hold, open, full } = holder();
  const model = scriptedModel({ nodes: { b: HOLDING_AGENT } });
  const options = { store: scratchFile(), model, tools: [hold], roles };
  const first = await realEngine(options);
  const { run_id } = await first.start(
    planOf(agent("a"), agent("b", { depends_on: ["a"] }), call("c", "hold", { depends_on: ["b"] })),
  );
  await full;
  await first.close();
  open();
  const bare = await realEngine({ store: options.store, threads: 0 });
  await expect(bare.resume(run_id)).rejects.toThrow('unknown tool "hold"');
  const second = await realEngine(options);
  expect(await second.runs()).toMatchObject([{ run_id, status: "paused" }]);
  expect((await (await second.resume(run_id)).result).status).toBe("succeeded");
  expect(model.requests).toHaveLength(3);
});

test("an engine whose run was taken over can write no more", async () => {
  const { hold, open, full } = holder();
  const store = scratchFile();
  const first = await realEngine({ store, threads: 0, tools: [hold] });
  const run = await first.start(planOf(call("a", "hold")));
  await full;
  const second = await realEngine({ store, threads: 0, tools: [toolOf("hold", () => "second")] });
  await (
    await second.resume(run.run_id, { force: true })
  ).result;
  open("first");
  await expect(run.result).rejects.toMatchObject({ code: "run_taken" });
  expect((await first.show(run.run_id)).nodes.a.output).toBe("second");
});

test("answers stream over HTTP, and the key reaches neither an error nor the store", async () => {
  const api_key = "sk-test-0123456789abcdef";
  const { config, requests } = await served({
    nodes: {
      a: "An answer in several pieces.",
      b: { error: { status: 401, message: `Bad key ${api_key}` } },
    },
  });
  const store = scratchFile();
  const engine = await realEngine({ store, model: { ...config, api_key } });
  let streamed = "";
  const { nodes } = await engine.run(planOf(agent("a"), agent("b")), {
    onDelta: ({ text }) => (streamed += text),
  });
  await engine.close();
  expect([streamed, requestsOf(requests, "b").length]).toEqual([nodes.a.output, 1]);
  const stored = readdirSync(dirname(store))
    .map((name) => readFileSync(join(dirname(store), name), "latin1"))
    .join("");
  expect([stored.includes("Bad key"), (stored + nodes.b.error.message).includes(api_key)]).toEqual([
    true,
    false,
  ]);
});

test("a program exits after close(), and has printed nothing", async () => {
  const guest = fileURLToPath(new URL("modules/guest.js", import.meta.url));
  const exited = promisify(execFile)(process.execPath, [guest, scratchFile()], { timeout: 50_000 });
  expect(await exited).toEqual({ stdout: "", stderr: "" });
});

test("runs on SQLite give their results while threads are killed at random, the busy journal's among them", async () => {
  const add = toolOf("add", (_, step) => step.board.increment("total"), { effect: "idempotent" });
  const nodes = Array.from({ length: 8 }, (_, at) => ({
    node_id: `n${at}`,
    tool: "add",
    writes: ["total"],
    depends_on: at > 1 ? [`n${at - 2}`] : [],
  }));
  const engine = await realEngine({
    store: scratchFile(),
    threads: 1,
    tools: [add],
    chaos: { seed: 1, delayMs: 1, killEveryMs: 300 },
  });
  const killed = [];
  engine.system.subscribe(lifecycle, (event) => event.type === "thread_died" && killed.push(event.thread));
  const [journal] = engine.system.reservedThreads;
  while (killed.filter((thread) => thread === journal).length < 3) {
    const results = await Promise.all(
      Array.from({ length: 10 }, () => engine.run({ task_id: "sum", root_task: "Add", nodes })),
    );
    expect(results.map(({ status, board }) => [status, board.total])).toEqual(
      results.map(() => ["succeeded", 8]),
    );
  }
  await engine.close();
});
