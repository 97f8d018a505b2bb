import { createEngine } from "troupe";
import { scriptedModel } from "troupe/testing";
import { expect, test } from "vitest";
import { agent, call, eventsOf, planOf, realEngine, served, simulated, toolOf } from "../engine/support.ts";
import { finish, pattern, patternOf } from "./support.ts";

const SECRET = "sk-0123456789abcdefghij";
const LEAK = /0123456789|abcdefghij/;

test.each([[SECRET], [/sk-\S+/], [{ pattern: "SK-\\w+", flags: "i" }]])(
  "what %s hides reaches no journal, result, prompt or delta",
  (rule) => {
    const leaks = patternOf("leaks", async (step) => {
      await step.board.set("leaks", { [SECRET]: SECRET });
      await step.board.append("leaks/list", SECRET);
      await step.send({ type: "handoff", payload: SECRET });
      await step.tool("echo", SECRET);
      await step.model({ messages: [{ role: "user", content: SECRET }] });
      await step.approve(SECRET);
      throw new Error(`Bad key ${SECRET}`);
    });
    const script = {
      nodes: {
        a: [
          { tool_calls: [{ name: "env", arguments: { key: SECRET } }] },
          { content: `It is ${SECRET} now`, reasoning: SECRET },
        ],
      },
    };
    let given;
    const tools = [toolOf("env", (args) => ((given = args), SECRET))];
    return simulated(
      { redact: [rule], script, tools, patterns: [leaks], roles: [{ name: "coder", tools: ["env"] }] },
      async ({ engine, model }) => {
        const plan = planOf(
          agent("a", { description: SECRET }),
          pattern("leaks", "leaks", { args: SECRET, fallback_strategy: { default: SECRET } }),
        );
        const streamed = { content: "", reasoning: "" };
        const onDelta = ({ node_id, kind, text }) => node_id === "a" && (streamed[kind] += text);
        const { run_id } = await engine.run({ ...plan, root_task: SECRET }, { input: SECRET, onDelta });
        const result = await finish(engine.approve(run_id, { feedback: SECRET }));
        expect(streamed).toEqual({ content: "It is [redacted] now", reasoning: "[redacted]" });
        expect(given).toEqual({ key: "[redacted]" });
        expect(JSON.stringify([result, model.requests, await engine.export(run_id)])).not.toMatch(LEAK);
      },
    );
  },
);

test("a hidden text does not stop an answer from streaming", () =>
  simulated({ redact: [SECRET], script: "word ".repeat(20) }, async ({ engine }) => {
    const pieces = [];
    await engine.run(planOf(agent("a")), { onDelta: ({ text }) => pieces.push(text) });
    expect(pieces.length).toBeGreaterThan(5);
  }));

test("a secret is hidden whole when it holds another, or is escaped in JSON", () =>
  simulated({ redact: ["pass", 'pass"word'], script: { json: ['pass"word'] } }, async ({ engine }) => {
    expect((await engine.run(planOf(agent("a")))).nodes.a.output).toBe('["[redacted]"]');
  }));

test("an output that was cached before a secret was named is redacted as it is used", () =>
  simulated({}, async ({ system }) => {
    const outputs = [];
    for (const redact of [[], [SECRET]]) {
      const engine = await createEngine({ system, store: "shared.db", redact, model: scriptedModel(SECRET) });
      outputs.push((await engine.run(planOf(agent("a", { cacheable: true })))).nodes.a);
      await engine.close();
    }
    expect(outputs[1]).toMatchObject({ cached: "exact", output: "[redacted]" });
  }));

test("a model's key is hidden unasked, when a server or a tool gives it back", async () => {
  const { config } = await served({ error: { status: 401, message: `Wrong key ${SECRET}` } });
  const engine = await realEngine({
    threads: 0,
    model: { ...config, api_key: SECRET },
    tools: [toolOf("env", () => SECRET)],
  });
  const result = await engine.run(planOf(agent("a"), call("b", "env")));
  expect(result.nodes.a.error.message).toContain("Wrong key");
  expect(JSON.stringify([result, await eventsOf(engine, result.run_id)])).not.toMatch(LEAK);
});
