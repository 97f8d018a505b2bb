import type { Json } from "../protocol/json.ts";
import { isJsonArray } from "./json-value.ts";
import { memoized } from "./memo.ts";

const MARK = "[redacted]";

/** A text or a regular expression, as data, so that it can go to other threads. */
export type Redaction = string | { readonly pattern: string; readonly flags?: string };

export type Redact = <Value>(value: Value) => Value;

const unchanged: Redact = (value) => value;

/** Hides what matches in every string of some JSON, field names included. */
export function redactor(redactions: readonly Redaction[]): Redact {
  return redactions.length === 0 ? unchanged : compiled(redactions);
}

const compiled = memoized((redactions: readonly Redaction[]): Redact => {
  const patterns = redactions.map(expressionOf);
  const hide = (text: string) =>
    patterns.reduce((rest, pattern) => rest.replace(pattern, (match) => match && MARK), text);
  const walk = (value: Json): Json => {
    if (typeof value === "string") return hide(value);
    if (typeof value !== "object" || value === null) return value;
    if (isJsonArray(value)) return value.map(walk);
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [hide(name), walk(field)]));
  };
  return walk as Redact;
});

function expressionOf(redaction: Redaction): RegExp {
  if (typeof redaction === "string") return new RegExp(redaction.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "g");
  return new RegExp(redaction.pattern, `${redaction.flags?.replace(/[gy]/g, "") ?? ""}g`);
}

/** Redacts a text that comes in pieces, which may part anywhere within a secret. */
export class StreamRedactor {
  readonly #redact: Redact;
  /** Undefined if there is an expression, since no piece can be known to lie outside its match. */
  readonly #texts: readonly string[] | undefined;
  #held = "";

  constructor(redactions: readonly Redaction[]) {
    this.#redact = redactor(redactions);
    this.#texts = redactions.every((redaction) => typeof redaction === "string") ? redactions : undefined;
  }

  /** Gives as much as is safe so far. */
  add(piece: string): string {
    this.#held += piece;
    const mayGoOn = this.#texts?.some((text) => endsWithin(this.#held, text)) ?? true;
    return mayGoOn ? "" : this.end();
  }

  end(): string {
    const text = this.#redact(this.#held);
    this.#held = "";
    return text;
  }
}

function endsWithin(text: string, secret: string): boolean {
  for (let length = Math.min(secret.length - 1, text.length); length > 0; length--)
    if (secret.startsWith(text.slice(-length))) return true;
  return false;
}
