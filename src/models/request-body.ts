import type { ChatMessage, Endpoint, ModelRequest, ToolCall } from "../protocol/model.ts";
import { isJsonObject, type WireMessage, type WireRequest, type WireToolCall } from "./wire.ts";

/** The body of one streamed call. `endpoint.body` may override anything but the conversation and the cap. */
export function requestBody(request: ModelRequest, endpoint: Endpoint): WireRequest {
  const { model, tools, temperature, max_tokens } = request;
  const format = responseFormat(request, endpoint);
  // Servers read earlier reasoning only in a tool loop, and there DeepSeek wants it on every turn.
  const reasoningField = tools.length === 0 ? "none" : (endpoint.reasoning_field ?? "reasoning_content");
  const messages = request.messages.map((message) => wireMessage(message, reasoningField));
  return {
    stream: true,
    ...(endpoint.body?.["stream"] !== false && { stream_options: { include_usage: true } }),
    temperature,
    response_format: format,
    ...endpoint.body,
    model,
    messages: format?.type === "json_object" ? askingForJson(messages) : messages,
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        function: { name, description, parameters },
      })),
    }),
    ...(max_tokens !== undefined && { [endpoint.max_tokens_field ?? "max_tokens"]: max_tokens }),
  };
}

function responseFormat(
  { output_schema: schema, tools }: ModelRequest,
  { json_mode = "json_schema" }: Endpoint,
): WireRequest["response_format"] {
  // A format constrains every token, so under one a model could never call a tool.
  if (tools.length > 0) return undefined;
  // Hosted servers allow only an object at the root. Any other shape relies on the prompt.
  if (schema?.["type"] !== "object" || json_mode === "prompt") return undefined;
  if (json_mode === "json_object") return { type: "json_object" };
  return { type: "json_schema", json_schema: { name: "output", schema } };
}

/** Servers refuse `json_object` unless the prompt has the word in it. */
function askingForJson(messages: readonly WireMessage[]): readonly WireMessage[] {
  const asks = ({ role, content }: WireMessage) =>
    (role === "system" || role === "user") && typeof content === "string" && /json/i.test(content);
  return messages.some(asks) ? messages : [{ role: "system", content: "Answer in JSON." }, ...messages];
}

function wireMessage(
  message: ChatMessage,
  reasoningField: Required<Endpoint>["reasoning_field"],
): WireMessage {
  if (message.role !== "assistant") return message;
  const { content, reasoning = "", tool_calls = [] } = message;
  return {
    role: "assistant",
    content,
    ...(reasoningField !== "none" && { [reasoningField]: reasoning }),
    ...(tool_calls.length > 0 && { tool_calls: tool_calls.map(wireToolCall) }),
  };
}

/** llama.cpp parses the arguments in a history, and answers 500 for as long as a malformed one is there. */
function wireToolCall({ id, name, arguments: text }: ToolCall): WireToolCall {
  return { id, type: "function", function: { name, arguments: isJsonObject(text) ? text : "{}" } };
}
