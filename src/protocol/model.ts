import type { JsonObject, JsonSchema } from "./json.ts";

export interface ToolCall {
  readonly id: string;
  readonly name: string;
  /** As the model wrote them: not yet known to be JSON. */
  readonly arguments: string;
}

export type ChatMessage<Text = string> =
  | { readonly role: "system" | "user"; readonly content: Text }
  | {
      readonly role: "assistant";
      readonly content: Text;
      readonly reasoning?: string;
      readonly tool_calls?: readonly ToolCall[];
    }
  | { readonly role: "tool"; readonly tool_call_id: string; readonly content: Text };

/** A tool as a model sees it. */
export interface ToolSpec {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonSchema;
}

/** Who is asking. It lets a scripted model, or a proxy's log, tell agents apart. */
export interface Caller {
  readonly run_id: string;
  readonly node_id: string;
  readonly role: string;
  readonly attempt: number;
}

export interface ModelRequest {
  /** The provider's own id for the model. */
  readonly model: string;
  readonly messages: readonly ChatMessage[];
  readonly tools: readonly ToolSpec[];
  readonly temperature?: number;
  readonly max_tokens?: number;
  readonly output_schema?: JsonSchema;
  readonly caller: Caller;
}

export interface TokenUsage {
  /** Cached ones included. */
  readonly input_tokens: number;
  /** Reasoning included. */
  readonly output_tokens: number;
  readonly cached_tokens: number;
  readonly reasoning_tokens: number;
}

export interface Completion {
  readonly content: string;
  readonly reasoning: string;
  readonly tool_calls: readonly ToolCall[];
  readonly finish_reason: "stop" | "length" | "tool_calls" | "content_filter";
  /** Null when the server reported none. */
  readonly usage: TokenUsage | null;
}

export interface Delta {
  readonly kind: "content" | "reasoning";
  readonly text: string;
}

export interface CallOptions {
  readonly signal: AbortSignal;
  readonly onDelta?: (delta: Delta) => void;
  /** Holds off the timeouts, as a delta does. `writing` is false for a keep-alive that comes before the answer. */
  readonly onLife?: (writing: boolean) => void;
  /** Waits on the engine's clock, which is virtual in a simulation. */
  readonly sleep: (ms: number) => Promise<void>;
}

/**
 * Makes one attempt at one call. It rejects with an error that may carry `code`, `status`, `retryable`,
 * `retry_after_ms` and `billed: false`; the engine does the retrying.
 */
export interface ModelAdapter extends ModelSettings {
  /** Shown in events and results. */
  readonly id: string;
  complete(request: ModelRequest, options: CallOptions): Promise<Completion>;
}

/** An OpenAI-compatible server, with the ways in which it departs from the others. */
export interface Endpoint {
  readonly base_url: string;
  readonly api_key?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** By default `max_tokens`. */
  readonly max_tokens_field?: "max_tokens" | "max_completion_tokens";
  /** How to ask for JSON. By default `json_schema`; `prompt` relies on the prompt alone. */
  readonly json_mode?: "json_schema" | "json_object" | "prompt";
  /** Where earlier reasoning is sent back in a tool loop. By default `reasoning_content`. */
  readonly reasoning_field?: "reasoning_content" | "reasoning" | "none";
  /** Added to every request's body, such as DeepSeek's `thinking`. */
  readonly body?: JsonObject;
}

/** US dollars for a million tokens. */
export interface Prices {
  readonly input: number;
  readonly output: number;
  readonly cached_input?: number;
}

/** What a provider takes from one engine, over all of its models. */
export interface ProviderLimits {
  /** Requests at once. Where it is not given, it is found by trial. */
  readonly max_in_flight?: number;
  readonly requests_per_minute?: number;
  readonly tokens_per_minute?: number;
}

/** How long one try at a call may take. */
export interface Timeouts {
  readonly first_byte_sec: number;
  /** Between one sign of life and the next. */
  readonly idle_sec: number;
  readonly total_sec: number;
}

/** What a model can take, and what it costs. */
export interface ModelLimits {
  readonly context_window: number;
  readonly max_output_tokens?: number;
  readonly prices?: Prices;
}

/** What a user may say of any model, be it a server's or an adapter. */
export interface ModelSettings extends Partial<ModelLimits>, ProviderLimits {
  readonly timeouts?: Partial<Timeouts>;
  /** The name of the model that answers while this one cannot. For `reasoning` it is `general`, unless null. */
  readonly fallback?: string | null;
}

/** One server, or one adapter. Its models share a limiter. */
export interface Provider extends ProviderLimits {
  readonly id: string;
}

/** A row of the model table, ready to call. Without an endpoint it is an adapter that lives on the host. */
export interface Model extends ModelLimits {
  readonly id: string;
  readonly provider: Provider;
  readonly timeouts: Timeouts;
  readonly fallback?: string;
  readonly endpoint?: Endpoint;
  /** The environment variable that should hold its key, and is not set. */
  readonly missing_key?: string;
}
