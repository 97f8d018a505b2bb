import { describe, expect, test } from "vitest";
import { z } from "zod";
import { agent, call, each, forever, killPool, planOf, simulated, toolOf } from "./support.ts";

const resultOf = async (starting) => (await starting).result;

test("a paused run lives only in the store, and resumes with no finished call repeated", () => {
  const script = [{ tool_calls: [{ name: "nap", arguments: { ms: 1000 } }] }, "Done"];
  return simulated(
    { script, roles: [{ name: "coder", tools: ["nap"] }] },
    async ({ engine, system, model }) => {
      const actors = async () => (await system.stats()).reduce((sum, stats) => sum + stats.actors, 0);
      const idle = await actors();
      const run = await engine.start(
        planOf(agent("a"), agent("b", { depends_on: ["a"] }), agent("c", { depends_on: ["b"] })),
      );
      await system.sleep(1500);
      await expect(engine.resume(run.run_id)).rejects.toMatchObject({ code: "run_busy" });
      expect(each((await run.pause()).nodes, "status")).toEqual({
        a: "succeeded",
        b: "paused",
        c: "pending",
      });
      await system.sleep(3_600_000);
      expect(await actors()).toBe(idle);
      const { status, nodes, usage } = await resultOf(engine.resume(run.run_id));
      expect([status, nodes.b.attempts, usage.calls, model.requests.length]).toEqual(["succeeded", 1, 6, 6]);
    },
  );
});

test("a retry that was due during a pause is made at the resume", () =>
  simulated({}, async ({ engine, system }) => {
    const run = await engine.start(planOf(call("a", "fail", { max_retries: 1 })));
    await system.sleep(10);
    await run.pause();
    await system.sleep(60_000);
    expect((await resultOf(engine.resume(run.run_id))).nodes.a).toMatchObject({
      status: "failed",
      attempts: 2,
    });
  }));

test("a failed run resumes with its failed nodes and what they held back, and a finished one stays as it is", () => {
  const script = ({ caller }) =>
    caller.node_id === "b" && caller.attempt === 1 ? { error: { status: 400, message: "No." } } : "Done";
  return simulated({ script }, async ({ engine, model }) => {
    const { run_id } = await engine.run(
      planOf(agent("a"), agent("b"), agent("c", { depends_on: ["a", "b"] })),
    );
    const result = await resultOf(engine.resume(run_id));
    expect([result.status, each(result.nodes, "attempts")]).toEqual(["succeeded", { a: 1, b: 2, c: 1 }]);
    expect(await resultOf(engine.resume(run_id))).toEqual(result);
    expect(model.requests).toHaveLength(4);
  });
});

test("closing pauses the runs under way, and refuses new ones", () =>
  simulated({ script: { stall: true } }, async ({ engine }) => {
    const run = await engine.start(planOf(agent("a")));
    const events = run.events();
    await events.next();
    await engine.close();
    expect((await run.result).status).toBe("paused");
    await expect(engine.start(planOf(agent("a")))).rejects.toMatchObject({ code: "engine_closed" });
    const drain = async () => {
      while (!(await events.next()).done);
    };
    await expect(drain()).rejects.toMatchObject({ code: "engine_closed" });
  }));

describe("a call that was cut short", () => {
  /** Its first call under each key never ends. */
  function payer(effect) {
    const keys = [];
    const pay = (_, { key }) => (keys.push(key), keys.indexOf(key) === keys.length - 1 ? forever() : "paid");
    return { keys, tools: [toolOf("pay", pay, { effect })] };
  }

  async function crashed({ engine, system }, ...nodes) {
    const run = await engine.start(planOf(...nodes));
    await system.sleep(1000);
    killPool(system);
    return run.result;
  }

  test("is made again with the same key if it is idempotent", async () => {
    const { keys, tools } = payer("idempotent");
    const { status } = await simulated({ tools }, (world) => crashed(world, call("a", "pay")));
    expect([status, keys]).toEqual(["succeeded", [keys[0], keys[0]]]);
  });

  test("is by default in doubt, while other nodes finish, until it is approved", () => {
    const { keys, tools } = payer(undefined);
    return simulated({ tools }, async (world) => {
      const { engine } = world;
      const paused = await crashed(
        world,
        call("a", "pay", { args: 5 }),
        call("b", "nap", { args: { ms: 9000 } }),
      );
      expect(paused).toMatchObject({
        status: "paused",
        nodes: { b: { status: "succeeded" } },
        in_doubt: [{ node_id: "a", tool: "pay", args: 5 }],
      });
      expect(await resultOf(engine.resume(paused.run_id))).toEqual(paused);
      expect(keys).toHaveLength(1);
      expect((await resultOf(engine.approve(paused.run_id))).nodes.a).toMatchObject({
        output: "paid",
        attempts: 1,
      });
      expect((await resultOf(engine.approve(paused.run_id))).nodes.a.attempts).toBe(1);
    });
  });

  test("can be answered by its id, apart from the others", () => {
    const { keys, tools } = payer("once");
    return simulated({ tools }, async (world) => {
      const { engine } = world;
      const { run_id, in_doubt } = await crashed(world, call("a", "pay"), call("b", "pay"));
      await expect(engine.approve(run_id, { id: in_doubt[1].id })).rejects.toThrow('no option "id"');
      await expect(engine.approve(run_id, { call: "other" })).rejects.toThrow("does not wait for an answer");
      expect((await resultOf(engine.approve(run_id, { call: in_doubt[1].id }))).in_doubt).toEqual([
        in_doubt[0],
      ]);
      const { nodes } = await resultOf(engine.reject(run_id));
      expect([nodes.a.error.code, nodes.b.output, keys.length]).toEqual(["rejected", "paid", 3]);
    });
  });

  test("by a pause is listed at once, with the call that made it, and one approval covers both", () => {
    const outer = toolOf("order", (_, step) => step.tool("pay"), { effect: "once" });
    return simulated({ tools: [outer, ...payer("once").tools] }, async ({ engine, system }) => {
      const run = await engine.start(planOf(call("a", "order")));
      await system.sleep(1000);
      expect((await run.pause()).in_doubt.map(({ tool }) => tool)).toEqual(["order", "pay"]);
      expect((await resultOf(engine.approve(run.run_id))).nodes.a.output).toBe("paid");
    });
  });

  test("is not covered by a slow repeat of an earlier approval", () => {
    let calls = 0;
    let delay;
    // Checking this schema's default holds an approval up, after it has read the run.
    const output_schema = z.string().refine(async () => (await delay, true));
    const node = call("a", "pay", { output_schema, fallback_strategy: { default: "" } });
    const tools = [toolOf("pay", () => (calls++, forever()), { effect: "once" })];
    return simulated({ tools }, async (world) => {
      const { engine, system } = world;
      const { run_id } = await crashed(world, node);
      delay = system.sleep(5000);
      const repeat = engine.approve(run_id, { plan: planOf(node) });
      await system.sleep(1);
      delay = undefined;
      const run = await engine.approve(run_id, { plan: planOf(node) });
      await system.sleep(1000);
      await run.pause();
      expect([(await resultOf(repeat)).status, calls]).toEqual(["paused", 2]);
    });
  });

  test("again after its approval needs another", () => {
    let calls = 0;
    return simulated(
      { tools: [toolOf("pay", () => (calls++, forever()), { effect: "once" })] },
      async (world) => {
        const run = await world.engine.approve((await crashed(world, call("a", "pay"))).run_id);
        await world.system.sleep(1000);
        killPool(world.system);
        expect([(await run.result).in_doubt.length, calls]).toEqual([1, 2]);
      },
    );
  });
});
