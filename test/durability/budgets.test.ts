import { describe, expect, test } from "vitest";
import {
  agent,
  ask,
  call,
  each,
  eventsOf,
  killPool,
  ofType,
  planOf,
  range,
  realEngine,
  served,
  simulated,
  toolOf,
} from "../engine/support.ts";
import { finish, pattern, patternOf, sizeFrom, spent } from "./support.ts";

const prices = { input: 1, output: 4 };
const team = (size, fields = { token_budget: 200 }) =>
  planOf(...range(size).map((at) => agent(`n${at}`, fields)));
/** Each call takes as much as it may. */
const greedy = ({ max_tokens }) => ({
  content: "ok",
  delay_ms: 100,
  usage: { input_tokens: 100, output_tokens: max_tokens },
});

test.each(range(5))(
  "parallel calls never pass a cap together, and go on with a higher one (seed %i)",
  (seed) =>
    simulated({ script: greedy, seed }, async ({ engine, model }) => {
      const paused = await engine.run(team(12), { budget: { tokens: 3000 } });
      expect(paused.status).toBe("paused");
      expect(spent(paused)).toBeLessThanOrEqual(3000);
      expect(paused.usage.calls).toBeGreaterThan(3);
      expect(paused.over_budget).toHaveLength(12 - paused.usage.calls);

      const done = await finish(engine.resume(paused.run_id, { budget: { tokens: 20_000 } }));
      expect(done).toMatchObject({ status: "succeeded", over_budget: [] });
      expect(model.requests).toHaveLength(12);
    }),
);

test("a call that does not fit waits for others to settle, and keeps its output cap", () =>
  simulated({ script: { content: "ok", delay_ms: 1000 } }, async ({ engine, model, elapsed }) => {
    const result = await engine.run(team(3, { token_budget: 5000 }), { budget: { tokens: 9000 } });
    expect(result.status).toBe("succeeded");
    expect(model.requests.map(({ max_tokens }) => max_tokens)).toEqual([5000, 5000, 5000]);
    expect(elapsed()).toBe(3000);
  }));

test("a last call may lower its output cap, and being cut off then pauses the run", () =>
  simulated({ script: "word ".repeat(3000) }, async ({ engine, model }) => {
    const paused = await engine.run(team(1, { token_budget: 5000 }), { budget: { tokens: 3000 } });
    expect(paused).toMatchObject({ status: "paused", over_budget: ["n0"] });
    expect(spent(paused)).toBeLessThanOrEqual(3000);
    const done = await finish(engine.resume(paused.run_id, { budget: { tokens: 20_000 } }));
    expect(done.nodes.n0).toMatchObject({ output: "word ".repeat(3000), attempts: 1 });
    expect(spent(done)).toBeGreaterThan(spent(paused) + 3750);
    expect(model.requests.map(({ max_tokens }) => max_tokens < 3000)).toEqual([true, false]);
    expect((await engine.replay(done.run_id)).divergence).toBeNull();
  }));

test("a resume never resets the spend or lifts the cap", () =>
  simulated({ script: greedy }, async ({ engine, model }) => {
    const paused = await engine.run(team(12), { budget: { tokens: 3000 } });
    const asked = model.requests.length;
    expect(await finish(engine.resume(paused.run_id))).toEqual(paused);
    expect(model.requests).toHaveLength(asked);
  }));

test("a node's cap covers all its attempts, stops only that node, and can be raised alone", () =>
  simulated(
    { script: { nodes: { a: { content: " ", usage: { input_tokens: 500 } } } } },
    async ({ engine }) => {
      const plan = planOf(
        agent("a", { budget: { tokens: 3500 }, token_budget: 100, max_retries: 5 }),
        agent("b"),
      );
      const paused = await engine.run(plan);
      expect(each(paused.nodes, "status")).toEqual({ a: "paused", b: "succeeded" });
      expect(paused.nodes.a.attempts).toBe(2);
      const ended = await finish(
        engine.resume(paused.run_id, { budget: { nodes: { a: { tokens: 99_000 } } } }),
      );
      expect(ended.nodes.a).toMatchObject({ status: "failed", attempts: 6 });
    },
  ));

test.each([
  ["run", { budget: { tokens: 2000 } }, {}],
  ["node", {}, { budget: { tokens: 2000 } }],
])("calls nested in tools and patterns draw on the %s's budget, once", (_, options, fields) => {
  const consult = toolOf("consult", async (_args, step) => (await ask(step)).content);
  const panel = patternOf("panel", (step) =>
    Promise.all(range(10).map(() => step.scope("one", (own) => own.tool("consult")))),
  );
  const setting = { script: greedy, limits: { max_output_tokens: 200 }, tools: [consult], patterns: [panel] };
  return simulated(setting, async ({ engine, model }) => {
    const paused = await engine.run(planOf(pattern("a", "panel", fields)), options);
    expect(paused.over_budget).toEqual(["a"]);
    expect(spent(paused)).toBe(model.requests.length * 300);
    expect(spent(paused)).toBeLessThanOrEqual(2000);
    const budget = { tokens: 9000, nodes: { a: { tokens: 9000 } } };
    const done = await finish(engine.resume(paused.run_id, { budget }));
    expect([done.status, done.usage.calls, spent(done)]).toEqual(["succeeded", 10, 3000]);
  });
});

describe("a try that reports no usage", () => {
  const once = (reply) => {
    let tries = 0;
    return () => (tries++ === 0 ? reply : "ok");
  };

  test.each([
    ["is cut", { content: "x".repeat(99), cut: true }],
    ["ends well", { content: "ok", usage: null }],
  ])("keeps its reservation, as an estimate, if it %s", (_, reply) =>
    simulated({ script: once(reply), limits: { prices } }, async ({ engine }) => {
      const { usage, run_id } = await engine.run(team(1), { budget: { usd: 1 } });
      const [{ payload }] = ofType(await eventsOf(engine, run_id), "llm:request");
      expect(usage.estimated_calls).toBe(1);
      expect(usage.cost_usd).toBeGreaterThanOrEqual(payload.reserved.cost_usd);
    }),
  );

  test("costs nothing if the server refused it", () =>
    simulated({ script: once({ error: { status: 429, message: "Slow down" } }) }, async ({ engine }) => {
      const { usage } = await engine.run(team(1), { budget: { tokens: 9000 } });
      expect(usage).toMatchObject({ calls: 1, output_tokens: 1, estimated_calls: 0 });
    }));

  test("is not free when a cancel aborts it, even with no budget", () =>
    simulated({ script: { stall: true } }, async ({ engine, system }) => {
      const run = await engine.start(team(1));
      await system.sleep(100);
      const result = await run.cancel();
      expect(result.usage.estimated_calls).toBe(1);
      expect(spent(result)).toBeGreaterThan(0);
    }));
});

test("a cap in dollars with unknown prices is an error, before any call", () => {
  const consult = toolOf("consult", (_, step) => ask(step));
  return simulated({ tools: [consult] }, async ({ engine, model }) => {
    const budget = { usd: 0.05 };
    await expect(engine.run(team(1), { budget })).rejects.toThrow(/has no prices/);
    const { nodes } = await engine.run(planOf(call("a", "consult")), { budget });
    expect(nodes.a.error.code).toBe("unpriced_model");
    expect(model.requests).toEqual([]);
  });
});

test.each([[{ tokens: -1 }], [{ usd: NaN }], [{ token: 5 }], [{ nodes: { nobody: { tokens: 5 } } }], [5]])(
  "the budget %j is refused",
  (budget) =>
    simulated({ limits: { prices } }, ({ engine }) =>
      expect(engine.run(team(1), { budget })).rejects.toMatchObject({ code: "bad_input" }),
    ),
);

test.each(range(10))(
  "no run hangs or passes its cap when agents time out and threads die as they wait (seed %i)",
  (seed) => {
    let billed = 0;
    const script = ({ max_tokens }) => {
      billed += 20 + max_tokens;
      return { content: "ok", delay_ms: 400, usage: { input_tokens: 20, output_tokens: max_tokens } };
    };
    const pair = patternOf("pair", (step) => Promise.all(range(3).map(() => step.scope("one", ask))));
    return simulated(
      { script, seed, limits: { max_output_tokens: 300 }, patterns: [pair] },
      async ({ engine, system }) => {
        const fields = { timeout_sec: 0.4, max_retries: 2, budget: { tokens: 1400 } };
        const run = await engine.start(planOf(...range(4).map((at) => pattern(`n${at}`, "pair", fields))), {
          budget: { tokens: 3000 },
        });
        await system.sleep(400);
        if (seed % 2) killPool(system);
        expect(spent(await run.result)).toBeLessThanOrEqual(3000);
        expect(billed).toBeLessThanOrEqual(3000);
      },
    );
  },
);

test.each([
  ["tokens", 12_000],
  ["usd", 0.02],
])(
  "with 20 parallel nodes, 429s and cut streams, the server's own count never passes a cap in %s",
  async (unit, cap) => {
    const counts = new Map();
    let tries = 0;
    // The worst server that is honest: a token for every byte, the longest answer, and cut streams billed in full.
    const { config } = await served(({ messages, max_tokens, caller }) => {
      const turn = tries++ % 7;
      if (turn === 2) return { error: { status: 429, message: "Slow down", retry_after_ms: 1 } };
      const input_tokens = Buffer.byteLength(messages.map(({ content }) => content).join(""));
      const cost =
        unit === "usd"
          ? (input_tokens * prices.input + max_tokens * prices.output) / 1e6
          : input_tokens + max_tokens;
      counts.set(caller.run_id, (counts.get(caller.run_id) ?? 0) + cost);
      return { content: "x".repeat(64), cut: turn === 4, usage: { input_tokens, output_tokens: max_tokens } };
    });
    const engine = await realEngine({ model: { ...config, prices, max_in_flight: 20 } });
    for (const _ of range(sizeFrom("TROUPE_CAPPED_RUNS", 1))) {
      const result = await engine.run(team(20), { budget: { [unit]: cap } });
      expect(result.status).toBe("paused");
      const own = unit === "usd" ? result.usage.cost_usd : spent(result);
      expect(own).toBeLessThanOrEqual(cap);
      expect(counts.get(result.run_id)).toBeLessThanOrEqual(own + 1e-9);
      expect(counts.get(result.run_id)).toBeGreaterThan(cap / 2);
    }
    if (process.env.TROUPE_CAPPED_RUNS)
      console.log({
        unit,
        cap,
        tries,
        least: Math.min(...counts.values()),
        most: Math.max(...counts.values()),
      });
  },
  600_000,
);
