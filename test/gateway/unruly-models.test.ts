import { expect, test } from "vitest";
import { agent, echo, gate, outcomeOf, planOf, realEngine, scratchFile, served } from "../engine/support.ts";

const roles = [{ name: "caller", prompt: "Call tools.", tools: ["echo"] }];
const USE_TOOL = { tool_calls: [{ name: "echo", arguments: {} }] };
const SCHEMA = { type: "object", properties: { code: { type: "string" } }, required: ["code"] };
const typed = (fields) => planOf(agent("a", { output_schema: SCHEMA, ...fields }));

test("a model that never stops is no longer called once its turns are used", async () => {
  const planWith = (fields) => planOf(agent("a", { agent_role: "caller", ...fields }));
  const capped = await outcomeOf(planWith({ max_turns: 3 }), { script: USE_TOOL, roles });
  const byDefault = await outcomeOf(planWith({}), { script: USE_TOOL, roles });
  expect([capped.status, capped.requests.length]).toEqual(["failed", 3]);
  expect(byDefault.nodes.a.error.code).toBe(capped.nodes.a.error.code);
});

test("a fence inside a JSON string does not cut it short", async () => {
  const code = "```js\nrun({});\n```";
  const { nodes } = await outcomeOf(typed(), {
    script: `Here:\n\`\`\`json\n${JSON.stringify({ code })}\n\`\`\``,
  });
  expect(nodes.a.output).toEqual({ code });
});

test("broken JSON is asked for again with its fault, a bounded number of times", async () => {
  const broken = '{"code": "a" /* done */}';
  const mended = await outcomeOf(typed(), { script: [broken, { json: { code: "a" } }] });
  expect(mended.nodes.a.output).toEqual({ code: "a" });
  expect(mended.requests[1].messages.at(-1).content).toContain("not valid");
  const hopeless = await outcomeOf(typed(), { script: broken });
  expect([hopeless.status, hopeless.requests.length < 6]).toEqual(["failed", true]);
});

test("an answer cut off by its length is never a success, even if it parses", async () => {
  const { status } = await outcomeOf(typed(), { script: { json: { code: "a" }, finish_reason: "length" } });
  expect(status).toBe("failed");
});

test("reasoning is sent back in a tool loop, also after a resume in another engine", async () => {
  const thirdTurn = gate();
  const { requests, config } = await served(() => {
    if (requests.length < 3) return { ...USE_TOOL, reasoning: `Thought ${requests.length}` };
    thirdTurn.open();
    return requests.length === 3 ? { stall: true } : "Done";
  });
  const model = { ...config, provider: "deepseek", id: "deepseek-v4-pro" };
  const options = { store: scratchFile(), threads: 0, model, roles, tools: [echo] };
  const first = await realEngine(options);
  const { run_id } = await first.start(planOf(agent("a", { agent_role: "caller" })));
  await thirdTurn.opened;
  await first.close();

  const resumed = await (await realEngine(options)).resume(run_id);
  expect((await resumed.result).nodes.a.output).toBe("Done");
  const thoughts = requests.map(({ messages }) => messages.flatMap(({ reasoning }) => reasoning ?? []));
  expect(thoughts).toEqual([[], ["Thought 1"], ["Thought 1", "Thought 2"], ["Thought 1", "Thought 2"]]);
});
