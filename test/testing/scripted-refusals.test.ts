import { expect, test } from "vitest";
import { served } from "../engine/support.ts";

const user = { role: "user", content: "Hello" };
const tool = (name) => ({ type: "function", function: { name, description: "", parameters: {} } });
const LOOP = { tools: [tool("read")], messages: [user, { role: "assistant", content: "Hm" }, user] };

async function answerTo(model, fields) {
  const { config } = await served("Hi");
  const body = JSON.stringify({ model, messages: [user], ...fields });
  const response = await fetch(`${config.base_url}/chat/completions`, { method: "POST", body });
  return response.ok ? "accepted" : `${response.status} ${(await response.json()).error.message}`;
}

test.each([
  ["stream_options", { stream_options: { include_usage: true } }],
  ["temperature", { temperature: 2.5 }],
  ["max_tokens", { max_tokens: 0 }],
  ["content", { messages: [user, { role: "assistant", content: null }] }],
  ['"json"', { response_format: { type: "json_object" } }],
  ["unique", { tools: [tool("a"), tool("a")] }],
  ["tool name", { tools: [tool("a.b")] }],
])("the scripted server refuses from anyone a request that errs in %s", async (fault, fields) => {
  expect(await answerTo("any", fields)).toMatch(new RegExp(`^400 .*${fault}`));
});

test.each([
  ["json_object", { response_format: { type: "json_schema", json_schema: { name: "a", schema: {} } } }],
  ["at most", { max_tokens: 400_000 }],
  ["maximum context length", { max_tokens: 393_216, messages: [{ ...user, content: "a".repeat(3e6) }] }],
  ["tool_choice", { tools: [tool("read")], tool_choice: "required" }],
  ["reasoning_content", LOOP],
])("it holds DeepSeek's models alone to the rule of %s", async (rule, fields) => {
  expect(await answerTo("deepseek-flash", fields)).toMatch(new RegExp(`^400 .*${rule}`));
  expect(await answerTo("qwen3", fields)).toBe("accepted");
});

test("it waives the rules of thinking once that is off", async () => {
  const fields = { ...LOOP, tool_choice: "required", thinking: { type: "disabled" } };
  expect(await answerTo("deepseek-flash", fields)).toBe("accepted");
});

test("it refuses an id that DeepSeek has retired, unless the request is in another's dialect", async () => {
  expect(await answerTo("deepseek-reasoner", { thinking: { type: "enabled" } })).toMatch(
    /^400 There is no model/,
  );
  expect(await answerTo("deepseek-r1", {})).toBe("accepted");
});
