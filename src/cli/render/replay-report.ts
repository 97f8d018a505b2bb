import { formatCount } from "../../plans/wording.ts";
import type { Divergence, Replay } from "../../protocol/result.ts";
import type { Repetition } from "../repetition.ts";
import { bytes, counted } from "./amounts.ts";
import { differenceOf } from "./difference.ts";
import type { Paint } from "./paint.ts";
import { paragraphs } from "./report.ts";
import { oneLine } from "./text.ts";

/** The journal's own bookkeeping. */
const UNTELLING = ["key", "hash", "effect", "reserved", "continues", "kept"];
/** The engine journals these for a model call that left them out. */
const FILLED_IN = ["model", "tools", "max_tokens"];

export function replayReport(replay: Replay, repetition: Repetition | undefined, paint: Paint): string {
  const { run_id, attempts, calls, tokens, divergence } = replay;
  const verdict = divergence ? paint("red", "diverges from") : paint("green", "matches");
  const amounts = `${counted(attempts, "attempt")}, ${counted(calls, "call")}, ${counted(tokens, "recorded token")}`;
  return paragraphs([
    divergence ? divergenceOf(divergence, paint) : "",
    `Today's code ${verdict} run ${run_id}.\nReplayed: ${amounts}. No model or tool was called.`,
    repetition ? repetitionOf(repetition, paint) : "",
  ]);
}

function divergenceOf({ node_id, attempt, key, reason, recorded, today }: Divergence, paint: Paint): string {
  const place = `${node_id}, attempt ${attempt}${key === null ? "" : `, call ${key}`}`;
  return [
    `${paint("bold", `${oneLine(place)}:`)} ${oneLine(reason)} ${paint("dim", "(- recorded, + today)")}`,
    ...differenceOf(...gistsOf(recorded, today), paint),
  ].join("\n");
}

/** Brings a recorded call and today's to the same shape, so that only real changes show. */
function gistsOf(recorded: unknown, today: unknown): [unknown, unknown] {
  const [before, now] = [fieldsOf(recorded), fieldsOf(today)];
  if (!before || !now) return [gistOf(before, UNTELLING), gistOf(now, UNTELLING)];
  const defaults = "messages" in now ? FILLED_IN.filter((name) => !(name in now)) : [];
  const ignored = [...UNTELLING, "type", "kind", "about", ...defaults];
  return [gistOf(before, ignored), gistOf(now, ignored)];
}

function fieldsOf(call: unknown): object | undefined {
  if (typeof call !== "object" || call === null) return undefined;
  const { request, tool, ...rest } = call as { request?: object; tool?: string };
  return { ...(tool !== undefined && { name: tool }), ...rest, ...request };
}

function gistOf(fields: object | undefined, ignored: readonly string[]): object | undefined {
  const kept = Object.entries(fields ?? {}).filter(([name]) => !ignored.includes(name));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

function repetitionOf({ times, warm_up, tokens, memory }: Repetition, paint: Paint): string {
  const level = paint("green", "level");
  const heap = `${bytes(memory.first_bytes)} to ${bytes(memory.last_bytes)}`;
  const growth = paint("red", `grows by about ${bytes(memory.bytes_per_replay)} a replay`);
  return [
    `Over ${counted(times, "replay")}, after ${formatCount(warm_up)} to warm up:`,
    tokens.level
      ? `  Tokens: ${level}, at ${formatCount(tokens.most)} each`
      : `  Tokens: ${paint("red", "vary")}, from ${formatCount(tokens.least)} to ${formatCount(tokens.most)}`,
    `  Memory: ${memory.level ? level : growth}, from ${heap} after collection`,
  ].join("\n");
}
