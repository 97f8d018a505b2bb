import { getEventListeners } from "node:events";
import { scriptedModel } from "troupe/testing";
import { describe, expect, test } from "vitest";
import {
  agent,
  ask,
  call,
  each,
  forever,
  ofType,
  outcomeOf,
  outcomeOfCode,
  planOf,
  promptOf,
  range,
  simulated,
  toolOf,
} from "./support.ts";

const REFUSAL = { error: { status: 400, message: "No." } };

test("a failed node holds back its descendants, and its siblings' work is kept", async () => {
  const { status, nodes } = await outcomeOf(
    planOf(
      call("bad", "fail"),
      call("child", "echo", { depends_on: ["bad"] }),
      call("grandchild", "echo", { depends_on: ["child"] }),
      call("slow", "nap", { args: { ms: 5000 } }),
      call("late", "echo", { args: "kept", depends_on: ["slow"] }),
    ),
  );
  expect(status).toBe("failed");
  expect(nodes).toMatchObject({
    bad: { status: "failed", error: { code: "tool_failed", message: "It broke." }, attempts: 1 },
    grandchild: { status: "skipped", error: { message: 'It depends on "bad", which failed.' }, attempts: 0 },
    late: { status: "succeeded", output: "kept" },
  });
});

describe("a timeout", () => {
  test("fails the node and aborts its tool", async () => {
    let signal;
    const stuck = toolOf("stuck", (_, step) => ((signal = step.signal), forever()));
    const { nodes, ms } = await outcomeOf(planOf(call("a", "stuck", { timeout_sec: 2 })), { tools: [stuck] });
    expect([nodes.a.error.code, ms, signal.aborted]).toEqual(["timeout", 2000, true]);
  });

  test("comes after ten minutes by default", async () => {
    const { nodes, ms } = await outcomeOf(planOf(agent("a")), { script: { stall: true } });
    expect([nodes.a.error.code, ms]).toEqual(["timeout", 600_000]);
  });

  test("does not count the wait for other nodes' model calls", async () => {
    const plan = planOf(...range(5).map((at) => agent(`n${at}`, { timeout_sec: 2 })));
    const options = { script: { content: "Done", delay_ms: 1500 }, limits: { max_in_flight: 1 } };
    expect(await outcomeOf(plan, options)).toMatchObject({ status: "succeeded", ms: 7500 });
  });

  test("ends a node that waits behind a stalled call of its own", async () => {
    const code = (step) => Promise.all(range(2).map(() => step.scope("ask", ask)));
    const options = { script: { stall: true }, limits: { max_in_flight: 1 } };
    const { nodes, ms } = await outcomeOfCode({ a: { code, timeout_sec: 2 } }, options);
    expect([nodes.a.error.code, ms]).toEqual(["timeout", 2000]);
  });

  test("frees the model for the next in line", async () => {
    const plan = planOf(
      agent("a", { timeout_sec: 1 }),
      call("wait", "nap", { args: { ms: 10 } }),
      agent("b", { depends_on: ["wait"] }),
    );
    const { nodes } = await outcomeOf(plan, {
      script: { nodes: { a: { stall: true } } },
      limits: { max_in_flight: 1 },
    });
    expect(each(nodes, "status")).toMatchObject({ a: "failed", b: "succeeded" });
  });
});

describe("retries", () => {
  test("are new attempts with new keys, after growing waits", async () => {
    const keys = new Set();
    const code = (step) => (keys.add(step.key).size < 4 ? step.tool("fail") : step.attempt);
    const { nodes, events } = await outcomeOfCode({ a: { code, max_retries: 5 } });
    expect(nodes.a).toEqual({ status: "succeeded", output: 4, error: null, attempts: 4 });
    const waits = ofType(events, "agent:dispatch:failed").map(
      ({ payload, timestamp }) => payload.retry_at - timestamp,
    );
    expect(0 < waits[0] && waits[0] < waits[1] && waits[1] < waits[2]).toBe(true);
  });

  test("end after max_retries", async () => {
    const { nodes } = await outcomeOf(planOf(call("a", "fail", { max_retries: 2 })));
    expect(nodes.a).toMatchObject({ status: "failed", attempts: 3 });
  });
});

describe("the fallback", () => {
  test("skip lets dependents go on, and tells them", async () => {
    const { status, nodes, requests } = await outcomeOf(
      planOf(
        call("a", "fail", { fallback_strategy: "skip" }),
        call("b", "echo", { args: [{ $from: "a", path: "x" }], depends_on: ["a"] }),
        agent("c", { depends_on: ["a"] }),
      ),
    );
    expect([status, nodes.a.status, nodes.b.output]).toEqual(["succeeded", "skipped", [null]]);
    expect(promptOf(requests[0])).toContain("failed and was skipped");
  });

  test("default stands in for the output, and keeps the reason", async () => {
    const { nodes } = await outcomeOf(
      planOf(
        call("a", "fail", { fallback_strategy: { default: 0 }, max_retries: 1 }),
        call("b", "echo", { args: { $from: "a" }, depends_on: ["a"] }),
      ),
    );
    expect(nodes).toMatchObject({
      a: { status: "succeeded", fallback: true, attempts: 2, error: { code: "tool_failed" } },
      b: { output: 0 },
    });
  });

  test("role takes over with its own prompt and temperature", async () => {
    const plan = planOf(agent("a", { fallback_strategy: { role: "arbiter" } }));
    const { nodes, requests } = await outcomeOf(plan, {
      script: { roles: { coder: REFUSAL, arbiter: "Mine" } },
    });
    expect(nodes.a).toMatchObject({ output: "Mine", fallback: true, attempts: 2 });
    expect(requests.map(({ temperature }) => temperature)).toEqual([0.2, 0.1]);
  });

  test("model takes over, has retries of its own, and is the last resort", async () => {
    const spare = scriptedModel(REFUSAL);
    const plan = planOf(agent("a", { fallback_strategy: { model: "spare" }, max_retries: 1 }));
    const { nodes, requests } = await outcomeOf(plan, { script: REFUSAL, models: { spare } });
    expect([nodes.a.status, requests.length, spare.requests.length]).toEqual(["failed", 2, 2]);
  });
});

describe("cancelling", () => {
  test("reaches models and tools, starts nothing more, and keeps finished work for good", async () => {
    const signals = [];
    const hold = ({ signal }) => (signals.push(signal), forever());
    const options = {
      model: { id: "stuck", complete: (_, callOptions) => hold(callOptions) },
      tools: [toolOf("stuck", (_, step) => hold(step))],
    };
    await simulated(options, async ({ engine, system }) => {
      const run = await engine.start(
        planOf(
          call("done", "echo", { args: "kept" }),
          agent("asking"),
          call("working", "stuck"),
          call("retrying", "fail", { max_retries: 99 }),
          agent("later", { depends_on: ["asking"] }),
        ),
      );
      await system.sleep(1000);
      const result = await run.cancel();
      await system.sleep(60_000);
      expect(
        Object.values(each(result.nodes, "status")).filter((status) => status === "cancelled"),
      ).toHaveLength(4);
      expect(result).toMatchObject({ status: "cancelled", nodes: { done: { output: "kept" } } });
      expect(await (await engine.resume(run.run_id)).result).toEqual(result);
      expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    });
  });

  test("follows a signal, on which listeners do not pile up, and starts no run once it has aborted", () =>
    simulated({ script: { stall: true } }, async ({ engine }) => {
      const controller = new AbortController();
      const { signal } = controller;
      await Promise.all(range(3).map(() => engine.run(planOf(call("a", "echo")), { signal })));
      expect(getEventListeners(signal, "abort").length).toBeLessThanOrEqual(1);
      const run = await engine.start(planOf(agent("a")), { signal });
      controller.abort();
      expect((await run.result).status).toBe("cancelled");
      await expect(engine.start(planOf(agent("a")), { signal })).rejects.toMatchObject({
        name: "AbortError",
      });
      expect(await engine.runs()).toHaveLength(4);
    }));

  test.each(range(10))("holds when the orchestrator dies as it is told (seed %i)", (seed) =>
    simulated({ script: { stall: true }, seed, threads: 1 }, async ({ engine, system }) => {
      const run = await engine.start(planOf(agent("a")));
      const result = run.cancel();
      for (let turn = 0; turn < seed; turn++) await engine.runs();
      system.killThread(1);
      expect((await result).status).toBe("cancelled");
    }),
  );
});
