import { scriptedModel } from "troupe/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { agent, call, each, planOf, promptOf, simulated } from "../engine/support.ts";
import { finish, pattern, patternOf } from "./support.ts";

const diamond = planOf(
  agent("a"),
  agent("b", { depends_on: ["a"] }),
  agent("c", { depends_on: ["a"] }),
  agent("d", { depends_on: ["b", "c"] }),
);

/** Gives a fork of the diamond, with the requests that it made. */
const forkOf = (options, setting = {}) =>
  simulated(setting, async ({ engine, model }) => {
    const parent = await engine.run(diamond);
    const before = await engine.export(parent.run_id);
    const result = await finish(engine.fork(parent.run_id, options));
    expect(await engine.export(parent.run_id)).toEqual(before);
    const requests = model.requests.slice(4);
    return { ...result, requests, asked: requests.map(({ caller }) => caller.node_id) };
  });

test("a fork runs its node and what depends on it, pays for no more, and leaves its parent as it was", async () => {
  const { status, asked, requests, usage } = await forkOf({ from: "b", prompt: "Write a sonnet" });
  expect([status, asked, usage.calls]).toEqual(["succeeded", ["b", "d"], 2]);
  expect(promptOf(requests[0])).toContain("Write a sonnet");
});

test("a fork can give its node another model", async () => {
  const { nodes, asked } = await forkOf(
    { from: "b", model: "other" },
    { models: { other: scriptedModel("Other words") } },
  );
  expect([nodes.b.output, asked]).toEqual(["Other words", ["d"]]);
});

test("a fork can give its node an output", async () => {
  const { requests, asked } = await forkOf({ from: "b", output: "My own words" });
  expect(asked).toEqual(["d"]);
  expect(promptOf(requests[0])).toContain("My own words");
});

test.each([
  [{ from: "e" }, /no node "e"/],
  [{}, /to fork from/],
  [{ from: "b", args: {} }, /is an agent/],
  [{ from: "b", model: "nothing" }, /nothing/],
  [{ from: "b", prompt: "x", output: "y" }, /would do nothing/],
])("the edit %j is refused, and stores nothing", (options, message) =>
  simulated({}, async ({ engine }) => {
    const { run_id } = await engine.run(diamond);
    await expect(engine.fork(run_id, options)).rejects.toThrow(message);
    expect(await engine.runs()).toHaveLength(1);
  }),
);

test.each([
  [
    "a live read",
    (step, n) => step.board.set("shared", n),
    (step) => step.board.get("shared", { live: true }),
  ],
  [
    "an update",
    (step, n) => step.board.update("shared", () => n),
    (step) => step.board.update("shared", (n) => n),
  ],
  [
    "a message",
    (step, n) => step.send({ type: "handoff", target: "b", payload: n }),
    async (step) => (await step.inbox())[0].payload,
  ],
])(
  "a parallel node that saw the edited one through %s runs again, also in a fork of a fork",
  (_, write, read) => {
    const patterns = [
      patternOf("write", write),
      patternOf("read", (step) => step.sleep(100).then(() => read(step))),
    ];
    const writes = ["shared"];
    return simulated({ patterns }, async ({ engine }) => {
      const parent = await engine.run(
        planOf(
          pattern("a", "write", { args: 1, writes }),
          pattern("b", "read", { writes }),
          call("c", "echo"),
        ),
      );
      const child = await finish(engine.fork(parent.run_id, { from: "c" }));
      expect(child.nodes.b.output).toBe(1);
      for (const { run_id } of [parent, child])
        expect((await finish(engine.fork(run_id, { from: "a", args: 2 }))).nodes.b.output).toBe(2);
    });
  },
);

test("the board keeps the reused nodes' writes, and loses the others'", () =>
  simulated(
    { patterns: [patternOf("add", (step, n) => step.board.increment("sum", n))] },
    async ({ engine }) => {
      const add = (id, args) => pattern(id, "add", { args, writes: ["sum"] });
      const { run_id } = await engine.run(planOf(add("a", 1), add("b", 10)));
      expect((await finish(engine.fork(run_id, { from: "b", args: 100 }))).board).toEqual({ sum: 101 });
    },
  ));

test("a reused node that fell back is still marked so", () =>
  simulated(
    { script: { roles: { coder: { error: { status: 400, message: "No" } } } } },
    async ({ engine }) => {
      const parent = await engine.run(
        planOf(agent("a", { fallback_strategy: { role: "planner" } }), call("b", "echo")),
      );
      expect((await finish(engine.fork(parent.run_id, { from: "b" }))).nodes).toEqual(parent.nodes);
    },
  ));

test("a fork of a failed run can stand in for the failure", () =>
  simulated({}, async ({ engine }) => {
    const { run_id } = await engine.run(
      planOf(call("a", "fail"), call("b", "echo", { args: { $from: "a" }, depends_on: ["a"] })),
    );
    expect(each((await finish(engine.fork(run_id, { from: "a", output: 7 }))).nodes, "output")).toEqual({
      a: 7,
      b: 7,
    });
  }));

test("a cacheable node that is forked from really runs", () =>
  simulated({}, async ({ engine, model }) => {
    const { run_id } = await engine.run(planOf(agent("a", { cacheable: true })));
    await finish(engine.fork(run_id, { from: "a" }));
    expect(model.requests).toHaveLength(2);
  }));

test("an edited fork resumes with its parent's plan, for the code in its schemas", () =>
  simulated({ script: { json: "word" } }, async ({ engine }) => {
    const plan = planOf(
      agent("a", { approval: true, output_schema: z.string().transform((text) => text.length) }),
    );
    const parent = await engine.run(plan);
    const { run_id } = await finish(engine.fork(parent.run_id, { from: "a", prompt: "Other", plan }));
    await expect(engine.approve(run_id, { plan: diamond })).rejects.toThrow(/another plan/);
    expect((await finish(engine.approve(run_id, { plan }))).nodes.a.output).toBe(4);
  }));
