import type { Json } from "../protocol/json.ts";
import { isJsonArray } from "./json-value.ts";
import { memoized } from "./memo.ts";

const MARK = "[redacted]";

/** A regular expression as data, so that it can go to other threads. */
export interface Redaction {
  readonly source: string;
  readonly flags: string;
}

export type Redact = <Value>(value: Value) => Value;

export function redactionOf(secret: string | RegExp): Redaction {
  if (typeof secret === "string")
    return { source: secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags: "g" };
  return { source: secret.source, flags: `${secret.flags.replace(/[gy]/g, "")}g` };
}

const unchanged: Redact = (value) => value;

/** Hides what matches in every string of some JSON, field names included. */
export function redactor(redactions: readonly Redaction[]): Redact {
  return redactions.length === 0 ? unchanged : compiled(redactions);
}

const compiled = memoized((redactions: readonly Redaction[]): Redact => {
  const patterns = redactions.map(({ source, flags }) => new RegExp(source, flags));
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
