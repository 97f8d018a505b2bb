import { writeFileSync } from "node:fs";
import { createEngine } from "troupe";
import { scriptedModel } from "troupe/testing";
import { expect, test } from "vitest";
import {
  agent,
  ask,
  call,
  planOf,
  promptOf,
  realEngine,
  requestsOf,
  scratchFile,
  simulated,
  toolOf,
} from "../engine/support.ts";
import { finish, pattern, patternOf } from "./support.ts";

const cached = (fields = {}) => planOf(agent("a", { cacheable: true, ...fields }));
const matchOf = async (engine, plan, options) => (await engine.run(plan, options)).nodes.a.cached;

test("a cacheable node costs nothing the second time, and is marked", () =>
  simulated({}, async ({ engine }) => {
    const [first, second] = [await engine.run(cached()), await engine.run(cached())];
    expect(second.nodes.a).toEqual({ ...first.nodes.a, cached: "exact" });
    expect(second.usage.calls).toBe(0);
    expect(await matchOf(engine, planOf(agent("a")))).toBeUndefined();
  }));

test("another task, input, upstream result, role or model misses", () =>
  simulated({ models: { other: { ...scriptedModel(), id: "other" } } }, async ({ engine }) => {
    const after = (args) =>
      planOf(call("up", "echo", { args }), agent("a", { cacheable: true, depends_on: ["up"] }));
    const plans = [
      cached(),
      cached({ description: "Other" }),
      cached({ acceptance: "Short" }),
      cached({ model: "other" }),
      after(1),
      after(2),
    ];
    for (const plan of plans) expect(await matchOf(engine, plan)).toBeUndefined();
    expect(await matchOf(engine, cached(), { input: 1 })).toBeUndefined();
    expect(await matchOf(engine, after(2))).toBe("exact");
    engine.addRole({ name: "coder", conventions: "Use tabs." });
    expect(await matchOf(engine, cached())).toBeUndefined();
  }));

test("a pattern's output is not reused for another model", () =>
  simulated({}, async ({ system }) => {
    const patterns = [patternOf("asks", async (step) => (await ask(step)).content)];
    const outputs = [];
    for (const [id, answer] of [
      ["old", "Old"],
      ["new", "New"],
      ["new", "Never asked"],
    ]) {
      const engine = await createEngine({
        system,
        store: "shared.db",
        patterns,
        model: { ...scriptedModel(answer), id },
      });
      outputs.push((await engine.run(planOf(pattern("a", "asks", { cacheable: true })))).nodes.a.output);
      await engine.close();
    }
    expect(outputs).toEqual(["Old", "New", "New"]);
  }));

test("a changed file misses, and nothing is kept if it changes while the node works", async () => {
  const file = scratchFile("input.txt");
  let meanwhile = () => {};
  const engine = await realEngine({ threads: 0, tools: [toolOf("read", () => meanwhile())] });
  const matchWith = (text) => (
    writeFileSync(file, text),
    matchOf(engine, planOf(call("a", "read", { cacheable: { files: [file] } })))
  );
  expect([await matchWith("one"), await matchWith("two"), await matchWith("one")]).toEqual([
    undefined,
    undefined,
    "exact",
  ]);
  meanwhile = () => writeFileSync(file, "four");
  expect([await matchWith("three"), await matchWith("three")]).toEqual([undefined, undefined]);
});

test.each([
  ["a person's answer", (step) => step.approve("May I?")],
  ["a write", (step) => step.board.set("a", 1)],
  ["a message", (step) => step.inbox()],
])("an output that involved %s is not kept", (_, code) => {
  const patterns = [
    patternOf("code", code),
    patternOf("tell", (step) => step.send({ type: "handoff", target: "a", payload: 1 }).then(() => 1)),
  ];
  const plan = planOf(pattern("up", "tell"), pattern("a", "code", { cacheable: true, depends_on: ["up"] }));
  return simulated({ patterns }, async ({ engine }) => {
    const { run_id, status } = await engine.run(plan);
    if (status === "paused") await finish(engine.approve(run_id));
    expect(await matchOf(engine, plan)).toBeUndefined();
  });
});

test("a cached output still needs its approval", () =>
  simulated({}, async ({ engine, model }) => {
    for (const match of [undefined, "exact"]) {
      const { run_id } = await engine.run(cached({ approval: "after" }));
      expect((await finish(engine.approve(run_id))).nodes.a.cached).toBe(match);
    }
    expect(model.requests).toHaveLength(1);
  }));

test("a node with effects cannot be cacheable", () =>
  simulated({ tools: [toolOf("act", () => 1, { effect: "once" })] }, ({ engine }) =>
    expect(engine.run(planOf(call("a", "act", { cacheable: true })))).rejects.toThrow(/not "pure"/),
  ));

test("a similar task matches only where a node asks for that, and is marked", () => {
  const embeddings = {
    id: "words",
    embed: async (text) => ["sort", "parse"].map((word) => Number(text.includes(word))),
  };
  return simulated({ embeddings }, async ({ engine }) => {
    const near = (description) => cached({ description, cacheable: { similarity: 0.9 } });
    await engine.run(near("sort a list"));
    expect(await matchOf(engine, near("sort this list"))).toBe("similar");
    expect(await matchOf(engine, near("parse a list"))).toBeUndefined();
    expect(await matchOf(engine, near("sort a list"), { input: 1 })).toBeUndefined();
    expect(await matchOf(engine, cached({ description: "sort this list" }))).toBeUndefined();
  });
});

test("a degraded output is marked in the result and for its reviewer, and is not kept", () => {
  const reasoning = { ...scriptedModel({ stall: true }), id: "slow", timeouts: { first_byte_sec: 1 } };
  return simulated({ models: { reasoning } }, async ({ engine, model }) => {
    const plan = planOf(
      agent("a", { agent_role: "planner", cacheable: true }),
      agent("b", { agent_role: "reviewer", depends_on: ["a"] }),
    );
    const { nodes } = await engine.run(plan);
    expect([nodes.a.degraded, nodes.b.degraded]).toEqual([true, undefined]);
    expect(promptOf(requestsOf(model.requests, "b")[0])).toContain("degraded=");
    expect(await matchOf(engine, plan)).toBeUndefined();
  });
});
