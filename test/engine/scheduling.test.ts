import { expect, test } from "vitest";
import {
  agent,
  call,
  collect,
  each,
  ofType,
  outcomeOf,
  planOf,
  range,
  simulated,
  toolOf,
} from "./support.ts";

const sleeper = (id, ms, ...depends_on) => call(id, "nap", { args: { ms }, depends_on });

test.each(range(5))("a join of unequal branches starts once, after both (seed %i)", async (seed) => {
  const plan = planOf(sleeper("a", 10), sleeper("b", 10, "a"), sleeper("c", 1), sleeper("join", 0, "b", "c"));
  const { events } = await outcomeOf(plan, { seed });
  const starts = ofType(events, "agent:dispatch").filter(({ node_id }) => node_id === "join");
  expect(starts.map(({ timestamp }) => timestamp - events[0].timestamp)).toEqual([20]);
});

test("a run takes as long as its critical path, with no wait for unrelated nodes", async () => {
  const plan = planOf(
    sleeper("slow", 1000),
    sleeper("a", 100),
    sleeper("b", 950, "a"),
    sleeper("c", 10, "slow"),
  );
  expect(await outcomeOf(plan)).toMatchObject({ status: "succeeded", ms: 1050 });
});

test("nodes that are ready together start in order of priority", async () => {
  const plan = planOf(
    ...["normal", "urgent", "high"].map((priority) => call(priority, "echo", { priority })),
  );
  const { events } = await outcomeOf(plan);
  expect(ofType(events, "agent:dispatch").map(({ node_id }) => node_id)).toEqual([
    "urgent",
    "high",
    "normal",
  ]);
});

test("a wide run spreads its agents over the threads, and they all overlap", async () => {
  const plan = planOf(...range(40).map((at) => agent(`n${at}`)));
  const { events, ms } = await outcomeOf(plan, { script: { content: "Done", delay_ms: 500 } });
  expect(new Set(ofType(events, "agent:dispatch").map(({ payload }) => payload.thread)).size).toBe(2);
  expect(ms).toBe(500);
});

test("$from passes the input and ancestors' outputs, whole or by path", async () => {
  const args = { whole: { $from: "b" }, far: [{ $from: "a", path: "list.1" }] };
  const plan = planOf(
    call("a", "echo", { args: { $from: "$input" } }),
    call("b", "echo", { args: 7, depends_on: ["a"] }),
    call("c", "echo", { args, depends_on: ["b"] }),
    call("d", "echo", { args: { $from: "a", path: "lost" }, depends_on: ["a"] }),
  );
  const { nodes } = await outcomeOf(plan, { input: { list: ["x", "y"] } });
  expect(nodes.c.output).toEqual({ whole: 7, far: ["y"] });
  expect(nodes.d.error).toEqual({ code: "bad_reference", message: expect.stringContaining('has "list"') });
});

test("a tool that changes what it was given changes nothing for others", async () => {
  const spoil = toolOf("spoil", (args, step) =>
    [args, step.input, step.inputs.a].map((list) => list.push(0)),
  );
  const spoiler = (id, after) => call(id, "spoil", { args: { $from: "a" }, depends_on: ["a", after] });
  const plan = planOf(call("a", "echo", { args: [1] }), spoiler("b", "a"), spoiler("c", "b"));
  const { nodes } = await outcomeOf(plan, { tools: [spoil], input: [] });
  expect(each(nodes, "output")).toMatchObject({ a: [1], c: nodes.b.output });
});

test("events are numbered without gaps, follow from earlier ones, and can be read from any number", () =>
  simulated({ script: { content: "Done", delay_ms: 100 } }, async ({ engine }) => {
    const run = await engine.start(planOf(agent("a"), agent("b", { depends_on: ["a"] })));
    const events = await collect(run.events());
    expect(events.map(({ seq }) => seq)).toEqual(range(events.length).map((at) => at + 1));
    expect(events.at(-1)).toMatchObject({ type: "run:finished", payload: { status: "succeeded" } });
    expect(events.slice(1).every(({ span_id, parent_span_id }) => parent_span_id < span_id)).toBe(true);
    expect(ofType(events, "llm:completion").map(({ agent_id }) => agent_id)).toEqual(["a#1", "b#1"]);
    expect(await collect(run.events({ from: 5 }))).toEqual(events.slice(4));
    expect(await engine.show(run.run_id)).toEqual(await run.result);
  }));

test("runs are listed newest first, by prefix and up to a limit", () =>
  simulated({}, async ({ engine }) => {
    const first = await engine.run(planOf(call("a", "echo")));
    const second = await engine.run(planOf(call("a", "fail")));
    expect(await engine.runs()).toMatchObject([
      { run_id: second.run_id, status: "failed", task_id: "t" },
      { run_id: first.run_id, status: "succeeded" },
    ]);
    expect(await engine.runs({ limit: 1 })).toMatchObject([{ run_id: second.run_id }]);
    expect(await engine.runs({ prefix: first.run_id.slice(0, 8) })).toMatchObject([{ run_id: first.run_id }]);
    await expect(engine.show("nothing")).rejects.toMatchObject({ code: "unknown_run" });
  }));
