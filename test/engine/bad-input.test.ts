import { writeFileSync } from "node:fs";
import { createEngine, LIMITS, loadPlan } from "troupe";
import { expect, test } from "vitest";
import {
  agent,
  call,
  echo,
  outcomeOf,
  outcomeOfCode,
  planOf,
  range,
  realEngine,
  scratchFile,
  simulated,
} from "./support.ts";

const nested = (depth) => range(depth).reduce((inner) => [inner], 0);

test("a faulty plan is refused with its source, its node and the mend, before any call or run", () =>
  simulated({}, async ({ engine, model }) => {
    const plan = planOf(agent("a"), agent("b", { agent_role: "codr", depends_on: ["b"] }));
    await expect(engine.start(plan, { source: "plan.yaml" })).rejects.toMatchObject({
      code: "bad_input",
      message: expect.stringMatching(/^plan\.yaml:.*node "b".*Did you mean "coder"\?.*a cycle/s),
    });
    expect([model.requests, await engine.runs()]).toEqual([[], []]);
  }));

test("a missing key stops a plan that needs it, and neither a check nor a plan of tools", async () => {
  const model = { id: "m", base_url: "http://127.0.0.1:9/v1", api_key_env: "TROUPE_TEST_UNSET_KEY" };
  const engine = await realEngine({ model, threads: 0, tools: [echo] });
  await expect(engine.start(planOf(agent("a")))).rejects.toThrow("Set TROUPE_TEST_UNSET_KEY");
  expect(await engine.check(planOf(agent("a")))).toEqual(planOf(agent("a")));
  expect((await engine.run(planOf(call("a", "echo")))).status).toBe("succeeded");
});

test.each([
  [{ thread: 1 }, 'Did you mean "threads"?'],
  [{ tools: [echo, echo] }, 'the name "echo" is taken'],
  [{ store: ":memory:" }, 'or "memory"'],
  [{ roles: [{ name: "coder", model: "codng" }] }, 'Did you mean "coding"?'],
  [{ model: { id: "m", complete() {}, max_in_flight: 0 } }, "max_in_flight"],
  [{ model: { id: "m", base_url: "http://me:hunter2@127.0.0.1:9/v1" } }, /^(?!.*hunter2).*user or password/s],
  [{ system: { spawn() {}, simulated: false }, threads: 2 }, "Give them to createSystem"],
])("a faulty configuration is refused (%#)", async (options, mend) => {
  await expect(createEngine({ store: "memory", ...options })).rejects.toThrow(mend);
});

test("an option that a method does not have, or of the wrong kind, is refused", () =>
  simulated({}, async ({ engine }) => {
    const plan = planOf(call("a", "echo"));
    await expect(engine.start(plan, { inputs: 1 })).rejects.toThrow('Did you mean "input"?');
    await expect(engine.start(plan, { signal: new AbortController() })).rejects.toThrow(
      "must be an AbortSignal",
    );
    await expect(engine.resume("run", { input: 1 })).rejects.toThrow('no option "input"');
    await expect(engine.runs({ limit: -1 })).rejects.toThrow("must be a whole number");
    expect(() => engine.events("run", { form: 2 })).toThrow('Did you mean "from"?');
  }));

test("a plan or an input past a limit is refused", async () => {
  const wide = { ...planOf(), nodes: range(LIMITS.planNodes + 1) };
  await expect(outcomeOf(wide)).rejects.toThrow("past the limit of 100,000");
  await expect(outcomeOf(planOf(agent("a")), { input: nested(LIMITS.nesting + 1) })).rejects.toThrow(
    "nested deeper",
  );
});

test("an output or a write past a limit fails its own node alone", async () => {
  const huge = "x".repeat(LIMITS.valueLength);
  const { nodes } = await outcomeOfCode({
    long: () => huge,
    deep: () => nested(LIMITS.nesting + 1),
    write: ({ board }) => board.set("write", huge),
    fine: () => nested(LIMITS.nesting),
  });
  expect(Object.values(nodes).map(({ error }) => error?.code)).toEqual([
    "too_large",
    "too_large",
    "too_large",
    undefined,
  ]);
});

test("a YAML plan in Chinese, saved with a BOM and CRLF, runs like any other", async () => {
  const path = scratchFile("plan.yaml");
  writeFileSync(
    path,
    "\uFEFFtask_id: 任务\r\nroot_task: 登录\r\nnodes:\r\n  - { node_id: 设计, agent_role: coder, description: 写代码 }\r\n",
  );
  expect((await outcomeOf(await loadPlan(path), { script: "好" })).nodes).toMatchObject({
    设计: { output: "好" },
  });
  await expect(loadPlan(`${path}.gone`)).rejects.toThrow("there is no such file");
});
