import { expect, test } from "vitest";
import { DEEPSEEK_TIERS } from "../../src/models/deepseek.ts";
import { requestBody } from "../../src/models/request-body.ts";
import type { ChatMessage, Endpoint, ModelRequest } from "../../src/protocol/model.ts";
import { request, TOOL } from "./support.ts";

const body = (fields: Partial<ModelRequest>, endpoint?: Partial<Endpoint>) =>
  requestBody(request(fields), { base_url: "", ...endpoint });
const output_schema = { type: "object" };

test("a plain request streams, asks for usage and sends nothing it was not given", () => {
  expect(body({})).toEqual({
    model: "m",
    messages: request().messages,
    stream: true,
    stream_options: { include_usage: true },
  });
});

test("the output cap goes in the field that the endpoint reads, and no extra field lifts it", () => {
  expect(body({ max_tokens: 5 }, { body: { max_tokens: 99 } }).max_tokens).toBe(5);
  const renamed = body({ max_tokens: 5 }, { max_tokens_field: "max_completion_tokens" });
  expect([renamed.max_tokens, renamed.max_completion_tokens]).toEqual([undefined, 5]);
});

test("an endpoint that turns streaming off is sent no stream options", () => {
  expect(body({}, { body: { stream: false } })).not.toHaveProperty("stream_options");
});

test("JSON is asked for in the endpoint's way", () => {
  expect(body({ output_schema }).response_format?.json_schema?.schema).toEqual(output_schema);
  expect(body({ output_schema }, { json_mode: "prompt" }).response_format).toBeUndefined();
  const loose = body({ output_schema }, { json_mode: "json_object" });
  expect(loose.response_format).toEqual({ type: "json_object" });
  expect(JSON.stringify(loose.messages)).toMatch(/json/i);
});

test("no format stands in the way of tools, or of an output that is not an object", () => {
  expect(body({ output_schema, tools: [TOOL] }).response_format).toBeUndefined();
  expect(body({ output_schema: { type: "array" } }).response_format).toBeUndefined();
});

test("in a tool loop every assistant turn carries its reasoning, even when empty", () => {
  const messages: ChatMessage[] = [
    { role: "assistant", content: "", reasoning: "why" },
    { role: "assistant", content: "b" },
  ];
  const sent = (reasoning_field?: Endpoint["reasoning_field"]) =>
    body({ messages, tools: [TOOL] }, { reasoning_field }).messages;
  expect(sent().map((message) => message.reasoning_content)).toEqual(["why", ""]);
  expect(sent("reasoning")[0]).toEqual({ role: "assistant", content: "", reasoning: "why" });
  expect(sent("none")[0]).toEqual({ role: "assistant", content: "" });
  expect(body({ messages }).messages[0]).toEqual({ role: "assistant", content: "" });
});

test.each([
  ['{"a": 1}', '{"a": 1}'],
  ['{"a": ', "{}"],
  ['{"a": }', "{}"],
  ["[1]", "{}"],
  ["", "{}"],
])("the arguments %j go back as %j", (written, sent) => {
  const tool_calls = [{ id: "1", name: "read", arguments: written }];
  const [message] = body({ messages: [{ role: "assistant", content: "", tool_calls }] }).messages;
  expect(message?.tool_calls?.[0]?.function?.arguments).toBe(sent);
});

test("of DeepSeek's tiers only reasoning thinks", () => {
  const { reasoning, general, coding } = DEEPSEEK_TIERS;
  const thinking = [reasoning, general, coding].map(({ endpoint }) => body({}, endpoint).thinking?.type);
  expect(thinking).toEqual(["enabled", "disabled", "disabled"]);
});
