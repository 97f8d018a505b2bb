// Every way in which a model call fails, and whether another attempt could succeed.
import { fieldOf, messageOf, TroupeError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Timeouts, TokenUsage } from "../protocol/model.ts";

/** Who was called, and what an error about it must never repeat. */
export interface Callee {
  readonly model: string;
  readonly secrets: readonly string[];
}

/** A server's no: an HTTP error, or an error chunk in a stream. */
export interface Refusal {
  readonly status: number | undefined;
  readonly body: unknown;
  readonly retry_after_ms?: number;
  /** Given, if only as null, for an error in a stream: by then the work had begun. */
  readonly usage?: TokenUsage | null;
}

interface Verdict {
  readonly code: string;
  readonly retryable: boolean;
  readonly mend?: string;
  /** Set where the provider cannot have charged for the try. */
  readonly billed?: false;
}

const QUOTE_LENGTH = 600;
const OVERFLOW = /maximum context length|context[_ ](length[_ ]exceeded|size|window)|prompt is too long/i;
/** A proxy that gives up waiting says nothing of what the server behind it went on to do. */
const PROXY_TIMEOUTS: readonly unknown[] = [504, 524];
const NEVER_CONNECTED = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|CONNECT_TIMEOUT|CERT|bad port/;

export function refused(callee: Callee, { body, ...fields }: Refusal): TroupeError {
  const { status } = fields;
  const error = fieldOf(body, "error") ?? body;
  const words = wordsOf(error);
  const clues = [words, fieldOf(error, "code"), fieldOf(error, "type")].join(" ");
  const { code, retryable, mend } = judge(status, clues);
  const what = status === undefined ? "reported an error" : `answered ${status}`;
  const billed = fields.usage === undefined && !PROXY_TIMEOUTS.includes(status) ? false : undefined;
  return failure(callee, `${what}: ${quote(callee, words)}`, { code, retryable, mend, billed, ...fields });
}

function judge(status: number | undefined, clues: string): Verdict {
  const final = (code: string, mend?: string) => ({ code, retryable: false, mend });
  if (status === 402 || clues.includes("insufficient_quota")) {
    return final("model_quota", "Add credit to the account.");
  }
  if (status === 429) return { code: "rate_limited", retryable: true };
  if (status === 401 || status === 403) return final("model_auth", "Check the API key for this endpoint.");
  if (status === 413 || OVERFLOW.test(clues)) {
    return final("context_overflow", "Shorten the input, or set context_window to what the server allows.");
  }
  if (status === 404) return final("model_not_found", "Check the model's id, and that base_url has its /v1.");
  // llama.cpp reports this mistake in its own configuration as a 500.
  if (clues.includes("--jinja")) return final("model_refused", "Start llama-server with --jinja.");
  const passing =
    status === undefined || status === 408 || status === 409 || (status >= 500 && status !== 501);
  return passing ? { code: "model_error", retryable: true } : final("model_refused");
}

/** The explanation in an error body, in whichever shape the server chose. */
function wordsOf(error: unknown): string {
  const said = fieldOf(error, "message") ?? fieldOf(error, "detail") ?? error ?? "";
  const words = typeof said === "string" ? said : JSON.stringify(said);
  // OpenRouter's own message is generic, and the provider's is beside it.
  const upstream = fieldOf(fieldOf(error, "metadata"), "raw");
  return typeof upstream === "string" ? `${words} (${upstream})` : words;
}

/** No response came at all. */
export function unreachable(callee: Callee, url: string, error: unknown): TroupeError {
  const root = rootOf(error);
  const neverConnected = NEVER_CONNECTED.test([fieldOf(root, "code"), messageOf(root)].join(" "));
  return failure(callee, `could not be reached at ${url}: ${quote(callee, rootCause(error))}`, {
    code: "model_unreachable",
    retryable: true,
    mend: "Check that the server is running and that base_url is right.",
    billed: neverConnected ? false : undefined,
  });
}

/** The request could not be built, as when a key has a line break in it. */
export function unsendable(callee: Callee, error: unknown): TroupeError {
  return failure(callee, `could not be called: ${quote(callee, rootCause(error))}`, {
    code: "model_config",
    retryable: false,
    mend: "Check the endpoint's api_key and headers.",
    billed: false,
  });
}

export function streamCut(callee: Callee, error?: unknown): TroupeError {
  const why = error === undefined ? "" : `: ${quote(callee, rootCause(error))}`;
  return failure(callee, `stopped before its answer was complete${why}`, {
    code: "stream_cut",
    retryable: true,
  });
}

const LATENESS: Readonly<Record<keyof Timeouts, string>> = {
  first_byte_sec: "sent nothing for",
  idle_sec: "fell silent for",
  total_sec: "had not finished after",
};

export function timedOut(callee: Callee, timeouts: Timeouts, which: keyof Timeouts): TroupeError {
  return failure(callee, `${LATENESS[which]} ${timeouts[which]} s`, {
    code: "model_timeout",
    retryable: true,
    mend: `If it is only slow, raise its timeouts.${which}.`,
  });
}

export function gaveUp(callee: Callee, finishReason: string, usage: TokenUsage | null): TroupeError {
  return failure(callee, `gave up partway: ${quote(callee, finishReason)}`, {
    code: "model_error",
    retryable: true,
    usage,
  });
}

export function garbled(callee: Callee, text: string): TroupeError {
  return failure(callee, `sent a chunk that is not JSON: ${quote(callee, text)}`, {
    code: "model_error",
    retryable: true,
  });
}

export function notACompletion(callee: Callee): TroupeError {
  return failure(callee, "answered with something other than a chat completion", {
    code: "model_error",
    retryable: false,
    mend: "Check base_url, which usually ends in /v1.",
  });
}

export function tooLong(callee: Callee): TroupeError {
  return failure(callee, `sent more than the limit of ${LIMITS.valueLength} characters for one answer`, {
    code: "too_large",
    retryable: false,
    mend: "Give the node a token_budget.",
  });
}

/** How long a response's headers ask the caller to wait. */
export function retryAfterMs(headers: Pick<Headers, "get">, nowMs: number): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const exact = parseFloat(headers.get("retry-after-ms") ?? "");
  const wait = [exact, parseFloat(after) * 1000, Date.parse(after) - nowMs].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** It keeps no `cause`: what the SDK and fetch throw may hold the key. */
function failure(callee: Callee, what: string, verdict: Verdict & Partial<Refusal>): TroupeError {
  const { code, mend, ...fields } = verdict;
  const sentence = `Model "${callee.model}" ${what}${/[.!?]$/.test(what) ? "" : "."}`;
  return new TroupeError(code, mend === undefined ? sentence : `${sentence} ${mend}`, fields);
}

/** Someone else's words, on one line. Secrets go first, so that shortening cannot leave half of one. */
function quote({ secrets }: Callee, words: string): string {
  const safe = secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), words);
  const line = safe.replace(/\s+/g, " ").trim() || "no reason given";
  return line.length > QUOTE_LENGTH ? `${line.slice(0, QUOTE_LENGTH)}…` : line;
}

/** Fetch says only "fetch failed". The reason is at the end of the chain, at times as a bare code. */
function rootOf(error: unknown): unknown {
  const cause = fieldOf(error, "cause");
  return cause === undefined ? error : rootOf(cause);
}

function rootCause(error: unknown): string {
  const root = rootOf(error);
  return messageOf(root) || String(fieldOf(root, "code"));
}
