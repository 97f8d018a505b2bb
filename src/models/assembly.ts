import { fieldOf } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { CallOptions, ChatMessage, Completion, Delta, TokenUsage } from "../protocol/model.ts";
import { type Callee, gaveUp, refused, streamCut, tooLong } from "./failures.ts";
import { splitAtClosingTag, ThinkTags } from "./think-tags.ts";
import { ToolCalls } from "./tool-calls.ts";
import { textOf, type WireChunk, type WireMessage, type WireUsage } from "./wire.ts";

const OUT_OF_ROOM = new Set(["length", "model_length", "max_tokens"]);
const GAVE_UP = new Set(["insufficient_system_resource", "aborted", "abort", "error"]);

/** Builds one completion from its chunks. It does no I/O, and throws as soon as the answer is lost. */
export class Assembly {
  readonly callee: Callee;
  readonly #history: readonly ChatMessage[];
  readonly #onDelta: CallOptions["onDelta"];
  readonly #thinkTags = new ThinkTags((kind, text) => this.#append(kind, text));
  readonly #toolCalls = new ToolCalls();
  #content = "";
  #reasoning = "";
  #length = 0;
  #declined = false;
  #finishReason: string | undefined;
  #usage: TokenUsage | null = null;

  constructor(callee: Callee, history: readonly ChatMessage[], onDelta?: CallOptions["onDelta"]) {
    this.callee = callee;
    this.#history = history;
    this.#onDelta = onDelta;
  }

  /** Whether the model has written anything yet. */
  get begun(): boolean {
    return this.#length > 0;
  }

  add(chunk: WireChunk): void {
    if (chunk.usage) this.#usage = tokenUsage(chunk.usage) ?? this.#usage;
    if (chunk.error) {
      throw refused(this.callee, { status: statusOf(chunk.error), body: chunk, usage: this.#usage });
    }
    const choice = chunk.choices?.[0];
    const message = choice?.delta ?? choice?.message;
    if (message) this.#addMessage(message);
    if (choice?.finish_reason) this.#finishReason = choice.finish_reason;
  }

  finish(): Completion {
    const reason = this.#finishReason;
    if (reason === undefined) throw streamCut(this.callee);
    if (GAVE_UP.has(reason)) throw gaveUp(this.callee, reason, this.#usage);
    this.#thinkTags.end();
    const cutOff = OUT_OF_ROOM.has(reason);
    const filtered = this.#declined || reason === "content_filter";
    const tool_calls = this.#toolCalls.finish(this.#history, cutOff || filtered);
    // Some servers say "stop" after calling tools, so the calls decide.
    const whole = tool_calls.length > 0 ? "tool_calls" : "stop";
    const finish_reason = cutOff ? "length" : filtered ? "content_filter" : whole;
    return { ...this.#texts(), tool_calls, finish_reason, usage: this.#usage };
  }

  #addMessage(message: WireMessage): void {
    this.#append("reasoning", textOf(message.reasoning_content || message.reasoning));
    this.#thinkTags.push(textOf(message.content));
    if (message.refusal) {
      this.#declined = true;
      this.#append("content", textOf(message.refusal));
    }
    const fragments: WireMessage["tool_calls"] = Array.isArray(message.tool_calls) ? message.tool_calls : [];
    for (const fragment of fragments) if (fragment) this.#grow(this.#toolCalls.add(fragment));
  }

  #append(kind: Delta["kind"], text: string): void {
    if (text === "") return;
    this.#grow(text.length);
    if (kind === "content") this.#content += text;
    else this.#reasoning += text;
    this.#onDelta?.({ kind, text });
  }

  #grow(characters: number): void {
    this.#length += characters;
    if (this.#length > LIMITS.valueLength) throw tooLong(this.callee);
  }

  #texts(): { content: string; reasoning: string } {
    const content = this.#content;
    const reasoning = this.#reasoning;
    if (this.#thinkTags.opened) return { content: content.trim(), reasoning: reasoning.trim() };
    // A server that sent reasoning apart has taken the real tags out already.
    return (reasoning === "" && splitAtClosingTag(content)) || { content, reasoning };
  }
}

/** Half a count is none: a zero in its place would pass for a free call. */
function tokenUsage(usage: WireUsage): TokenUsage | undefined {
  const { prompt_tokens, completion_tokens } = usage;
  if (!isCount(prompt_tokens) || !isCount(completion_tokens)) return undefined;
  const cached = usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens;
  const reasoning = usage.completion_tokens_details?.reasoning_tokens;
  return {
    input_tokens: prompt_tokens,
    output_tokens: completion_tokens,
    cached_tokens: isCount(cached) ? cached : 0,
    reasoning_tokens: isCount(reasoning) ? reasoning : 0,
  };
}

function isCount(value: unknown): value is number {
  return typeof value === "number" && Number.isFinite(value) && value >= 0;
}

/** After a 200, the status that the failure would have had travels as its code. */
function statusOf(error: unknown): number | undefined {
  const code = Number(fieldOf(error, "code"));
  return code >= 400 && code < 600 ? code : undefined;
}
