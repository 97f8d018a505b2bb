import type { Bill } from "../protocol/event.ts";
import type { Completion, Model, ModelRequest, TokenUsage } from "../protocol/model.ts";

/** With no budget, a model that could write far more is still asked for no more than this. */
const USUAL_CAP = 32_768;
const TEMPLATE_TOKENS = 128;
const BYTES_PER_TOKEN = 3;
/** Stands in for the length of an answer that has no cap. */
const UNCAPPED_GUESS = 4096;

/** The `max_tokens` of a call. With nothing known it is left to the server, as some refuse any guess. */
export function outputCap(
  model: Model,
  budgetLeft: number | undefined,
  asked: number | undefined,
): number | undefined {
  const wanted = Math.min(budgetLeft ?? Infinity, asked ?? Infinity);
  const most = model.max_output_tokens;
  if (wanted === Infinity) return most && Math.min(most, USUAL_CAP);
  return Math.min(wanted, most ?? Infinity);
}

/** What a call may take of a provider's tokens a minute. No token is shorter than a byte. */
export function tokenBound(request: ModelRequest): number {
  return inputBound(request) + (request.max_tokens ?? UNCAPPED_GUESS);
}

/** No token is shorter than a byte. The rest is room for what a chat template adds. */
export function inputBound({ messages, tools, output_schema }: ModelRequest): number {
  const template = TEMPLATE_TOKENS * (tools.length > 0 ? 4 : 1);
  return Buffer.byteLength(JSON.stringify([messages, tools, output_schema])) + template;
}

/** Prices a call from the usage that its server reported, or else from its text, so that it never counts as free. */
export function billFor(
  { prices }: Model,
  basis: TokenUsage | { request: ModelRequest; answer: Completion },
): Bill {
  const usage = "request" in basis ? estimate(basis.request, basis.answer) : basis;
  const { input_tokens, output_tokens, cached_tokens } = usage;
  const microDollars =
    prices &&
    (input_tokens - cached_tokens) * prices.input +
      cached_tokens * (prices.cached_input ?? prices.input) +
      output_tokens * prices.output;
  const cost_usd = microDollars === undefined ? null : Math.round(microDollars * 1000) / 1e9;
  return "request" in basis ? { usage, cost_usd, estimated: true } : { usage, cost_usd };
}

function estimate(
  { messages, tools }: ModelRequest,
  { content, reasoning, tool_calls }: Completion,
): TokenUsage {
  const tokens = (...parts: unknown[]) =>
    Math.ceil(Buffer.byteLength(JSON.stringify(parts)) / BYTES_PER_TOKEN);
  return {
    input_tokens: tokens(messages, tools),
    output_tokens: tokens(content, reasoning, tool_calls),
    cached_tokens: 0,
    reasoning_tokens: 0,
  };
}
