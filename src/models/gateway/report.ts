import { fieldOf, toFailure } from "../../protocol/errors.ts";
import type { TokenUsage } from "../../protocol/model.ts";
import type { Setback } from "./ticket.ts";

const NOTHING: TokenUsage = { input_tokens: 0, output_tokens: 0, cached_tokens: 0, reasoning_tokens: 0 };

/** Reads whatever an adapter threw. */
export function reportOf(thrown: unknown): Setback {
  const error = toFailure(thrown, "model_error");
  const retryAfterMs = Number(fieldOf(thrown, "retry_after_ms"));
  const usage = fieldOf(thrown, "usage") as TokenUsage | undefined;
  return {
    kind: kindOf(thrown, error.code),
    error,
    retryAfterMs: retryAfterMs > 0 ? retryAfterMs : undefined,
    usage: usage ?? (fieldOf(thrown, "billed") === false ? NOTHING : null),
  };
}

function kindOf(thrown: unknown, code: string): Setback["kind"] {
  const tooMany = fieldOf(thrown, "status") === 429;
  if ((fieldOf(thrown, "retryable") ?? tooMany) !== true) return "rejected";
  if (tooMany || code === "rate_limited") return "limited";
  if (code === "model_timeout") return "timeout";
  return code === "model_unreachable" ? "unreachable" : "failed";
}
