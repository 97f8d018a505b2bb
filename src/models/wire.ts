// The chat-completions format. Answers are typed as loosely as servers send them: any field may be missing.
import type { JsonObject, JsonSchema } from "../protocol/json.ts";
import type { Caller, ToolSpec } from "../protocol/model.ts";

export interface WireToolCall {
  readonly index?: number | null;
  readonly id?: string | null;
  readonly type?: "function" | null;
  readonly function?: {
    readonly name?: string | null;
    readonly arguments?: string | JsonObject | null;
  } | null;
}

/** A whole message, or the part of one that a chunk adds. */
export interface WireMessage {
  readonly role?: string | null;
  readonly content?: string | readonly { readonly text?: string }[] | null;
  readonly refusal?: string | null;
  readonly reasoning_content?: string | null;
  readonly reasoning?: string | null;
  readonly tool_calls?: readonly (WireToolCall | null)[] | null;
  readonly tool_call_id?: string;
}

export interface WireRequest {
  readonly model: string;
  readonly messages: readonly WireMessage[];
  readonly tools?: readonly { readonly type: "function"; readonly function: ToolSpec }[];
  readonly temperature?: number;
  readonly max_tokens?: number;
  readonly max_completion_tokens?: number;
  readonly response_format?: {
    readonly type: "json_schema" | "json_object";
    readonly json_schema?: { readonly name: string; readonly schema: JsonSchema };
  };
  readonly thinking?: { readonly type?: string };
  readonly reasoning_effort?: string;
  readonly tool_choice?: string | JsonObject;
  readonly stream?: boolean;
  readonly stream_options?: { readonly include_usage?: boolean };
}

export interface WireUsage {
  readonly prompt_tokens?: number;
  readonly completion_tokens?: number;
  readonly total_tokens?: number;
  readonly prompt_cache_hit_tokens?: number;
  readonly prompt_tokens_details?: { readonly cached_tokens?: number } | null;
  readonly completion_tokens_details?: { readonly reasoning_tokens?: number } | null;
}

/** One event of a stream, which has a `delta`, or a whole body, which has a `message`. */
export interface WireChunk {
  readonly choices?:
    | readonly {
        readonly index?: number;
        readonly delta?: WireMessage | null;
        readonly message?: WireMessage | null;
        readonly finish_reason?: string | null;
      }[]
    | null;
  readonly usage?: WireUsage | null;
  readonly error?: unknown;
}

export function textOf(content: WireMessage["content"]): string {
  if (typeof content === "string") return content;
  return Array.isArray(content) ? content.map((part?: { text?: string }) => part?.text ?? "").join("") : "";
}

export function argumentsOf(call: WireToolCall): string {
  const value = call.function?.arguments ?? "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function isJsonObject(text: string): boolean {
  if (!text.trimEnd().endsWith("}")) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export const CALLER_HEADER = "x-troupe-caller";

/** Headers hold only Latin-1, and a node's id may be in any script. */
export function encodeCaller(caller: Caller): string {
  return encodeURIComponent(JSON.stringify(caller));
}

export function decodeCaller(header: string): Caller {
  return JSON.parse(decodeURIComponent(header)) as Caller;
}
