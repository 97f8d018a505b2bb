import { scriptedModel } from "troupe/testing";
import { describe, expect, test } from "vitest";
import { agent, call, forever, outcomeOf, planOf } from "../engine/support.ts";
import { against, agents, DONE, payloadsOf, refusal } from "./support.ts";

const BROKEN = { error: { status: 500, message: "Broken." } };
const failing = () => Promise.reject(refusal(500));
const after = (ms, id, fields) => [
  call(`to-${id}`, "nap", { args: { ms } }),
  agent(id, { depends_on: [`to-${id}`], ...fields }),
];

describe("with no fallback", () => {
  test("three failures in a row open the breaker, and all wait, off their clocks, for one probe after 60 s", async () => {
    const serve = ({ at, sleep }) => (at < 30_000 ? failing() : sleep(100));
    const { calls, statuses } = await against(serve, agents(10, { timeout_sec: 5 }), {
      settings: { max_in_flight: 1 },
    });
    expect(calls.slice(0, 5).map(({ at }) => at)).toEqual([0, 0, 0, 60_000, 60_100]);
    expect(statuses).toEqual(["succeeded"]);
  });

  test("one call probes at a time, and three failed probes fail all that waited for them", async () => {
    const { calls, statuses, nodes, ms } = await against(failing, agents(40));
    expect(
      calls
        .filter(({ at }) => at > 0)
        .map(({ at }) => at)
        .slice(0, 3),
    ).toEqual([60_000, 120_000, 180_000]);
    expect([statuses, ms < 8 * 60_000]).toEqual([["failed"], true]);
    expect(nodes.n39.error.message).toContain("Refused with 500");
  });

  test("a probe that is given up makes way for another", async () => {
    const serve = ({ at, node_id }) => (at < 60_000 ? failing() : node_id === "probe" ? forever() : DONE);
    const plan = planOf(agent("probe", { timeout_sec: 10 }), ...after(30_000, "next"));
    const { nodes, ms } = await against(serve, plan);
    expect([nodes.probe.error.code, nodes.next.status, ms < 75_000]).toEqual(["timeout", "succeeded", true]);
  });

  test("failures with answers between them do not open it", async () => {
    const serve = ({ number }) => (number % 2 === 0 ? failing() : DONE);
    expect((await against(serve, agents(6), { settings: { max_in_flight: 1 } })).ms).toBeLessThan(10_000);
  });

  test("what no retry could mend is not retried, and does not open it", async () => {
    const { calls, ms } = await against(() => Promise.reject(refusal(400, { retryable: false })), agents(20));
    expect([calls.length, ms]).toEqual([20, 0]);
  });

  test.each([1, 100])("a server that is down fails %i nodes within seconds, and says so", async (count) => {
    const serve = () => Promise.reject(refusal(undefined, { code: "model_unreachable" }));
    const { nodes, ms } = await against(serve, agents(count));
    expect(new Set(Object.values(nodes).map(({ error }) => error.code))).toEqual(
      new Set(["model_unreachable"]),
    );
    expect(ms).toBeLessThan(15_000);
  });
});

describe("reasoning", () => {
  const thinker = { model: "reasoning" };
  const degradedOf = (events) => payloadsOf(events, "llm:completion").map(({ degraded }) => degraded);

  test("falls back to the general tier after two timeouts, within the default timeout of its node", async () => {
    const reasoning = { ...scriptedModel({ stall: true }), id: "deep" };
    const { nodes, events } = await outcomeOf(planOf(agent("a", thinker)), {
      script: "Plain",
      models: { reasoning },
    });
    expect(payloadsOf(events, "llm:request").map(({ model }) => model)).toEqual(["deep", "deep", "scripted"]);
    expect([nodes.a.output, degradedOf(events)]).toEqual(["Plain", [true]]);
  });

  test("falls back at once while its breaker is open, and comes back after a probe", async () => {
    const reasoning = scriptedModel(({ caller }) => (caller.node_id === "a" ? BROKEN : "Deep"));
    const plan = planOf(
      agent("a", thinker),
      ...after(30_000, "b", { model: "deepseek-r1" }),
      ...after(70_000, "c", thinker),
    );
    const { events } = await outcomeOf(plan, { models: { reasoning } });
    expect(reasoning.requests.map(({ caller }) => caller.node_id)).toEqual(["a", "a", "a", "c"]);
    expect(degradedOf(events)).toEqual([true, true, undefined]);
  });

  test("has no fallback when the general tier is the same model, or when told to have none", async () => {
    const plan = planOf(agent("a", thinker));
    const same = await outcomeOf(plan, { script: BROKEN });
    const none = await outcomeOf(plan, {
      models: { reasoning: { ...scriptedModel(BROKEN), fallback: null } },
    });
    expect([same.status, same.requests.length, none.status, none.requests.length]).toEqual([
      "failed",
      5,
      "failed",
      0,
    ]);
  });
});

test("any model may name a fallback, and a ring of them ends", async () => {
  const [a, b] = [scriptedModel(BROKEN), scriptedModel(BROKEN)];
  const models = { a: { ...a, fallback: "b" }, b: { ...b, fallback: "a" } };
  const { status } = await outcomeOf(planOf(agent("n", { model: "a" })), { models });
  expect([status, a.requests.length, b.requests.length]).toEqual(["failed", 3, 5]);
});
