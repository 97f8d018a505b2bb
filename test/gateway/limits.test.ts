import { describe, expect, test } from "vitest";
import { agent, call, ofType, planOf, range } from "../engine/support.ts";
import { against, agents, DONE, payloadsOf, refusal } from "./support.ts";

const taking =
  (ms) =>
  ({ sleep }) =>
    sleep(ms);
const timesOf = (calls) => calls.map(({ at }) => at);
const usage = (input_tokens) => ({ input_tokens, output_tokens: 0, cached_tokens: 0, reasoning_tokens: 0 });

describe("a stated limit", () => {
  test("on requests in flight holds across runs, threads and names for the model", async () => {
    const plans = [agents(20), agents(20, { model: "reasoning" })];
    const { calls, ms } = await against(taking(100), plans, { settings: { max_in_flight: 4 } });
    expect([Math.max(...calls.map(({ inFlight }) => inFlight)), ms]).toEqual([4, 1000]);
  });

  test("on requests a minute holds in every minute, off the nodes' clocks", async () => {
    const settings = { requests_per_minute: 2 };
    const { calls, statuses } = await against(taking(100), agents(5, { timeout_sec: 1 }), { settings });
    expect([timesOf(calls), statuses]).toEqual([[0, 0, 60_000, 60_000, 120_000], ["succeeded"]]);
  });

  test.each([
    ["frees what a call did not use", usage(10), [0, 0, 100]],
    ["keeps what a call did use", usage(100_000), [0, 0, 60_000]],
    ["keeps the bound of a call that reports no usage", null, [0, 0, 60_000]],
  ])("on tokens a minute reserves a bound, and %s", async (_, used, times) => {
    const serve = async ({ sleep }) => (await sleep(100), { usage: used });
    const settings = { tokens_per_minute: 250_000 };
    const { calls } = await against(serve, agents(3, { token_budget: 100_000 }), { settings });
    expect(timesOf(calls)).toEqual(times);
  });

  test("on tokens lets a call that could never fit go alone", async () => {
    const { calls } = await against(taking(100), agents(2), { settings: { tokens_per_minute: 10 } });
    expect(timesOf(calls)).toEqual([0, 60_000]);
  });
});

describe("the queue", () => {
  const late = (fields) =>
    planOf(call("wait", "nap", { args: { ms: 50 } }), agent("late", { depends_on: ["wait"], ...fields }));
  const placeOfLate = async (plans) => {
    const { calls } = await against(taking(100), plans, { settings: { max_in_flight: 1 } });
    return calls.findIndex(({ node_id }) => node_id === "late");
  };

  test("lets a narrow run take turns with a wide one", async () => {
    expect(await placeOfLate([agents(20), late()])).toBe(2);
  });

  test("puts priority before fairness", async () => {
    expect(await placeOfLate([agents(20), late({ priority: "urgent" })])).toBe(1);
    expect(await placeOfLate([agents(20, { priority: "high" }), late()])).toBe(20);
  });
});

describe("an unknown limit", () => {
  test("starts at 8, and lets 1,000 calls through a healthy server in a few rounds", async () => {
    const { calls, ms } = await against(
      taking(1000),
      range(50).map(() => agents(20)),
    );
    expect(calls.filter(({ at }) => at === 0)).toHaveLength(8);
    expect(ms).toBeLessThanOrEqual(5000);
  });

  test("rises when answers begin, without waiting for them to end", async () => {
    const serve = async ({ sleep, onDelta }) => {
      await sleep(500);
      onDelta({ kind: "content", text: "D" });
      await sleep(100_000);
    };
    expect((await against(serve, agents(100))).ms).toBeLessThan(103_000);
  });

  test.each([
    [1, 2000],
    [1, 20_000],
    [4, 50_000],
  ])("does not drive a server with %i slots of %i ms and a queue into timeouts", async (slots, serviceMs) => {
    const freeAt = range(slots).map(() => 0);
    const serve = ({ number, at, sleep }) =>
      sleep((freeAt[number % slots] = Math.max(at, freeAt[number % slots]) + serviceMs) - at);
    const { calls, statuses, ms } = await against(serve, agents(200));
    expect([statuses, calls.length, ms]).toEqual([["succeeded"], 200, (200 / slots) * serviceMs]);
  });

  test("falls to what the server takes, and keeps it busy", async () => {
    const serve = ({ inFlight, sleep }) => (inFlight > 3 ? Promise.reject(refusal(429)) : sleep(5000));
    const { calls, statuses, ms } = await against(serve, agents(90));
    expect(statuses).toEqual(["succeeded"]);
    expect(calls.length).toBeLessThan(90 * 1.5);
    expect(ms).toBeLessThan(30 * 5000 * 1.2);
  });

  test("rises again after a spell of refusals", async () => {
    const serve = ({ at, sleep }) => (at < 2000 ? Promise.reject(refusal(429)) : sleep(2000));
    expect((await against(serve, agents(300))).ms).toBeLessThan(45_000);
  });
});

describe("a 429", () => {
  test.each(range(3))("holds back every run until Retry-After, and ends none (seed %i)", async (seed) => {
    const serve = ({ at, sleep }) =>
      at < 30_000 ? Promise.reject(refusal(429, { retry_after_ms: 30_000 })) : sleep(100);
    const plans = range(4).map(() => agents(5, { timeout_sec: 1 }));
    const { calls, statuses } = await against(serve, plans, { seed });
    expect(statuses).toEqual(["succeeded"]);
    expect(calls.filter(({ at }) => at > 0 && at < 30_000)).toEqual([]);
    expect(calls.find(({ at }) => at > 0).inFlight).toBe(1);
    expect(calls.length).toBeLessThan(40);
  });

  test("does not use up a call's tries, open the breaker or cost anything", async () => {
    const serve = ({ number }) =>
      number < 12 ? Promise.reject(refusal(429, { retry_after_ms: 100 })) : DONE;
    const { statuses, events, ms } = await against(serve, agents(1));
    expect([statuses, ms < 2000]).toEqual([["succeeded"], true]);
    expect(payloadsOf(events, "llm:error").map(({ billed }) => billed)).toEqual(range(12).map(() => false));
  });

  test("that never lets up fails all who wait, in bounded time", async () => {
    const { statuses, calls, ms } = await against(() => Promise.reject(refusal(429)), agents(50));
    expect([statuses, calls.length < 100, ms < 600_000]).toEqual([["failed"], true, true]);
  });

  test("that asks for hours fails the node at once, and says how long", async () => {
    const serve = () => Promise.reject(refusal(429, { retry_after_ms: 7_200_000 }));
    const { nodes, calls, events, ms } = await against(serve, agents(1));
    expect([calls.length, ms]).toEqual([1, 0]);
    expect(nodes.n0.error.message).toMatch(/takes no calls for 7\d{3} s/);
    expect(ofType(events, "llm:error")).toHaveLength(ofType(events, "llm:request").length);
  });
});
