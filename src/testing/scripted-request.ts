import { argumentsOf, decodeCaller, textOf, type WireMessage, type WireRequest } from "../models/wire.ts";
import type { Caller, ChatMessage, ModelRequest } from "../protocol/model.ts";
import { complaintAbout } from "./scripted-refusals.ts";

/** A client other than Troupe's does not say who is asking. */
const STRANGER: Caller = { run_id: "unknown", node_id: "unknown", role: "unknown", attempt: 1 };

/** Reads a request's body back into what a script sees. It throws where a real server would answer 400. */
export function requestOf(body: WireRequest, callerHeader: string | undefined): ModelRequest {
  const complaint = complaintAbout(body);
  if (complaint !== undefined) throw new Error(complaint);
  const { model, messages, tools = [], temperature, response_format }: WireRequest = body;
  return {
    model,
    messages: messages.map(chatMessage),
    tools: tools.map((tool) => tool.function),
    temperature,
    max_tokens: body.max_tokens ?? body.max_completion_tokens,
    output_schema: response_format?.json_schema?.schema,
    caller: callerHeader === undefined ? STRANGER : decodeCaller(callerHeader),
  };
}

function chatMessage(message: WireMessage): ChatMessage {
  const { role, tool_call_id = "" } = message;
  const content = textOf(message.content);
  if (role === "tool") return { role, tool_call_id, content };
  if (role !== "assistant") return { role: role === "user" ? "user" : "system", content };
  const reasoning = message.reasoning_content || message.reasoning;
  const tool_calls = message.tool_calls?.flatMap((call) =>
    call ? { id: call.id ?? "", name: call.function?.name ?? "", arguments: argumentsOf(call) } : [],
  );
  return { role, content, ...(reasoning && { reasoning }), ...(tool_calls && { tool_calls }) };
}
