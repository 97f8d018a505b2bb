import { expect, test } from "vitest";
import {
  agent,
  call,
  each,
  eventsOf,
  nap,
  ofType,
  planOf,
  promptOf,
  range,
  requestsOf,
  simulated,
  toolOf,
} from "../engine/support.ts";
import { finish, pattern, patternOf } from "./support.ts";

const DAY_MS = 86_400_000;
const gated = (id, fields = {}) => call(id, "echo", { approval: true, args: { id }, ...fields });

/** An agent that asks, in one turn, to mail two people and to count. */
function mailer(scenario) {
  const effects = [];
  const tools = [
    toolOf("mail", ({ to }) => effects.push(to), { effect: "once", approval: true }),
    toolOf("count", (_, step) => step.sleep(500).then(() => effects.push("count")), { effect: "once" }),
  ];
  const tool_calls = [
    { name: "mail", arguments: { to: "ann" } },
    { name: "mail", arguments: { to: "bob" } },
    { name: "count", arguments: {} },
  ];
  const roles = [{ name: "coder", tools: ["mail", "count"] }];
  return simulated({ tools, roles, script: [{ tool_calls }, "Done."] }, async (world) =>
    scenario({ ...world, effects, paused: await world.engine.run(planOf(agent("a"))) }),
  );
}

test("a node waits for its approval for days, and the feedback reaches it and its dependents", () =>
  simulated({}, async ({ engine, system, model }) => {
    const paused = await engine.run(
      planOf(agent("a", { approval: true, timeout_sec: 5 }), agent("b", { depends_on: ["a"] })),
    );
    expect(paused).toMatchObject({ status: "paused", approvals: [{ node_id: "a", kind: "start" }] });
    expect(model.requests).toEqual([]);
    await system.sleep(3 * DAY_MS);
    expect((await finish(engine.approve(paused.run_id, { feedback: "Use tabs" }))).status).toBe("succeeded");
    expect(model.requests.map((request) => promptOf(request).includes("Use tabs"))).toEqual([true, true]);
  }));

test("a rejected node fails, and is not retried", () =>
  simulated({}, async ({ engine }) => {
    const { run_id } = await engine.run(planOf(gated("a", { max_retries: 3 })));
    const { nodes } = await finish(engine.reject(run_id, { feedback: "Not today" }));
    expect(nodes.a).toMatchObject({
      attempts: 1,
      error: { code: "rejected", message: expect.stringContaining("Not today") },
    });
  }));

test("an agent revises by the feedback on its output, which no dependent sees until it is approved", () =>
  simulated({ script: { nodes: { a: ["Long", "Short"] } } }, async ({ engine, model }) => {
    const { run_id, approvals } = await engine.run(
      planOf(agent("a", { approval: "after" }), agent("b", { depends_on: ["a"] })),
    );
    const revised = await finish(engine.reject(run_id, { feedback: "Cut it" }));
    expect([approvals[0].subject, revised.approvals[0].subject]).toEqual(["Long", "Short"]);
    expect(promptOf(model.requests[1])).toContain("Cut it");
    // A repeat of the first answer is not taken for the second question.
    expect(await finish(engine.approve(run_id, { call: approvals[0].id }))).toEqual(revised);
    expect(requestsOf(model.requests, "b")).toEqual([]);
    expect((await finish(engine.approve(run_id))).nodes.a.output).toBe("Short");
    expect((await engine.replay(run_id)).divergence).toBeNull();
  }));

test("a finished sibling of a call that waits is not made again", () =>
  mailer(async ({ engine, model, effects, paused }) => {
    expect([effects, paused.in_doubt]).toEqual([["count"], []]);
    await finish(engine.approve(paused.run_id));
    expect(effects.toSorted()).toEqual(["ann", "bob", "count"]);
    expect(model.requests).toHaveLength(2);
  }));

test.each([
  [0, 1],
  [1, 0],
])("parallel calls are all listed, and each answer holds for its own arguments (order %i %i)", (yes, no) =>
  mailer(async ({ engine, model, effects, paused: { run_id, approvals } }) => {
    expect(approvals.map(({ subject }) => subject.args.to).toSorted()).toEqual(["ann", "bob"]);
    const half = await finish(engine.reject(run_id, { call: approvals[no].id, feedback: "Not them" }));
    expect(half.approvals).toEqual([approvals[yes]]);
    await finish(engine.approve(run_id, { call: approvals[yes].id }));
    expect(effects).toEqual(["count", approvals[yes].subject.args.to]);
    expect(promptOf(model.requests[1])).toContain("Not them");
    expect((await engine.replay(run_id)).divergence).toBeNull();
  }),
);

test("answering one of two branches leaves the run paused, and finished nodes finished", () =>
  simulated({}, async ({ engine }) => {
    const { run_id, approvals } = await engine.run(planOf(gated("a"), gated("b"), call("c", "echo")));
    const half = await finish(engine.approve(run_id, { call: approvals[0].id }));
    expect(half.status).toBe("paused");
    expect(each(half.nodes, "status")).toEqual({ a: "succeeded", b: "paused", c: "succeeded" });
    await finish(engine.approve(run_id));
    expect(ofType(await eventsOf(engine, run_id), "tool:use").map(({ node_id }) => node_id)).toEqual([
      "c",
      "a",
      "b",
    ]);
  }));

test("a join keeps the inputs that it had before a pause, and starts once", () =>
  simulated({ tools: [toolOf("join", (_, step) => step.inputs)] }, async ({ engine }) => {
    const plan = planOf(
      gated("a"),
      call("b", "echo", { args: "early" }),
      call("c", "join", { depends_on: ["a", "b"] }),
    );
    const paused = await engine.run(plan);
    expect(paused.nodes.c.status).toBe("pending");
    const { nodes } = await finish(engine.approve(paused.run_id));
    expect(nodes.c).toMatchObject({ attempts: 1, output: { a: { id: "a" }, b: "early" } });
  }));

test("an answer to an earlier attempt does not stand for the next", () =>
  simulated({}, async ({ engine }) => {
    const first = await engine.run(planOf(call("a", "fail", { approval: true, max_retries: 1 })));
    const second = await finish(engine.approve(first.run_id));
    expect(second).toMatchObject({ status: "paused", nodes: { a: { attempts: 2 } } });
    expect(second.approvals[0].id).not.toBe(first.approvals[0].id);
  }));

test("a second answer changes nothing, whatever it says", () =>
  simulated({}, async ({ engine }) => {
    const { run_id } = await engine.run(planOf(gated("a")));
    const done = await finish(engine.approve(run_id));
    const before = await engine.export(run_id);
    expect([await finish(engine.approve(run_id)), await finish(engine.reject(run_id))]).toEqual([done, done]);
    expect(await engine.export(run_id)).toEqual(before);
  }));

test.each(range(15))("answers that come together are each applied once (seed %i)", (seed) =>
  simulated({ seed }, async ({ engine }) => {
    const { run_id, approvals } = await engine.run(planOf(gated("a"), gated("b"), gated("c")));
    await Promise.all(
      [...approvals, ...approvals].map(({ id }) => finish(engine.approve(run_id, { call: id }))),
    );
    expect((await engine.show(run_id)).status).toBe("succeeded");
    expect(ofType(await eventsOf(engine, run_id), "approval:answered")).toHaveLength(3);
  }),
);

test("a run that is still at work takes an answer at once", () =>
  simulated({}, async ({ engine, system }) => {
    const run = await engine.start(planOf(gated("a"), call("b", nap.name, { args: { ms: 9000 } })));
    await system.sleep(1000);
    await engine.approve(run.run_id);
    await system.sleep(1000);
    expect(each((await engine.show(run.run_id)).nodes, "status")).toEqual({ a: "succeeded", b: "running" });
    await run.result;
  }));

test("step.approve gives the decision, and its pause cannot be caught", () => {
  const asks = patternOf("asks", (step) => step.approve({ price: 5 }).catch(() => "caught"));
  return simulated({ patterns: [asks] }, async ({ engine }) => {
    const { run_id, approvals } = await engine.run(planOf(pattern("a", "asks")));
    expect(approvals).toMatchObject([{ kind: "question", subject: { price: 5 } }]);
    const { nodes } = await finish(engine.reject(run_id, { feedback: "Too dear" }));
    expect(nodes.a.output).toEqual({ approved: false, feedback: "Too dear" });
  });
});

test("an answer that fits no question is refused", () =>
  simulated({}, async ({ engine }) => {
    const { run_id } = await engine.run(planOf(gated("a")));
    await expect(engine.approve(run_id, { call: "b/1/0" })).rejects.toThrow(/does not wait/);
    await expect(engine.approve(run_id, { id: "a/1/0" })).rejects.toThrow(/no option "id"/);
    await engine.cancel(run_id);
    await expect(engine.approve(run_id)).rejects.toThrow(/nothing in it waits/);
  }));

test("a paused run holds no actor", () =>
  simulated({}, async ({ engine, system }) => {
    const alive = async () => (
      await system.sleep(1000),
      (await system.stats()).reduce((sum, { actors }) => sum + actors, 0)
    );
    const before = await alive();
    await Promise.all(range(10).map(() => engine.run(planOf(gated("a")))));
    expect(await alive()).toBe(before);
  }));
