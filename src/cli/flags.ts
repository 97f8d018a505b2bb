import { InvalidArgumentError, Option } from "commander";
import { PRESET_NAMES, type PresetName } from "../models/presets.ts";

/** The flags that every command takes. */
export interface Flags {
  readonly json?: boolean;
  readonly config?: string;
  readonly store?: string;
  readonly provider?: PresetName;
  readonly baseUrl?: string;
  readonly model?: string;
  readonly contextWindow?: number;
  readonly threads?: number;
}

export const SHARED_FLAGS: readonly Option[] = [
  new Option("--json", "print one JSON value on standard output"),
  new Option("--config <file>", "use this file, not ./troupe.config.*").argParser(someText),
  new Option("--store <path>", 'a SQLite file or "memory" (default: .troupe/runs.db)').argParser(storePath),
  new Option("--provider <name>", "a known provider; needs --model").choices(PRESET_NAMES),
  new Option("--base-url <url>", "an OpenAI-compatible server; needs --model").argParser(httpUrl),
  new Option("--model <name>", "the model for every tier").argParser(someText),
  new Option("--context-window <tokens>", "the size of every model's context").argParser(wholeNumber(1)),
  new Option("--threads <count>", "worker threads; 0 for none").argParser(wholeNumber(0, 64)),
];

/** The words that give these flags again, in a later command. */
export function wordsOf(flags: Flags): string[] {
  return SHARED_FLAGS.flatMap((option) => {
    const value = flags[option.attributeName() as keyof Flags];
    return value === undefined || typeof value === "boolean" ? [] : [`--${option.name()}`, String(value)];
  });
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

const MS_IN: Readonly<Record<string, number>> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

/** Reads an age such as `30d`, as milliseconds. */
export function age(text: string): number {
  const [, count, unit = ""] = /^(\d{1,6})([a-z])$/.exec(text) ?? [];
  const ms = MS_IN[unit];
  if (ms !== undefined) return Number(count) * ms;
  throw new InvalidArgumentError("Give a whole number and s, m (minutes), h, d or w, as in 30d.");
}

/** An unset shell variable must not pass for a choice. */
export function someText(text: string): string {
  if (text.trim() !== "") return text;
  throw new InvalidArgumentError("It must not be empty.");
}

function storePath(text: string): string {
  if (!text.includes("://")) return someText(text);
  throw new InvalidArgumentError('Give the path of a SQLite file, or "memory".');
}

function httpUrl(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("Give a URL such as http://localhost:8080/v1.");
}
