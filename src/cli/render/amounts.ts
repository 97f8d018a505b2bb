import { formatCount } from "../../plans/wording.ts";
import type { NodeStatus, Usage } from "../../protocol/result.ts";

const TALLY_ORDER: readonly NodeStatus[] = [
  "succeeded",
  "failed",
  "skipped",
  "cancelled",
  "paused",
  "running",
  "pending",
];

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** As in `4.2s`, `3m07s` or `2h05m`. */
export function duration(ms: number): string {
  const tenths = Math.floor(Math.max(0, ms) / 100);
  if (tenths < 600) return `${(tenths / 10).toFixed(1)}s`;
  const seconds = Math.floor(tenths / 10);
  const pair = (count: number, large: string, small: string) =>
    `${Math.floor(count / 60)}${large}${twoDigits(count % 60)}${small}`;
  return seconds < 3600 ? pair(seconds, "m", "s") : pair(Math.floor(seconds / 60), "h", "m");
}

/** In local time, to the minute. */
export function dateTime(ms: number): string {
  const local = ms - new Date(ms).getTimezoneOffset() * 60_000;
  return new Date(local).toISOString().slice(0, 16).replace("T", " ");
}

/** As in `5 succeeded, 2 running`. */
export function tally(statuses: readonly NodeStatus[]): string {
  return TALLY_ORDER.flatMap((status) => {
    const { length } = statuses.filter((each) => each === status);
    return length > 0 ? `${formatCount(length)} ${status}` : [];
  }).join(", ");
}

/** A cost that is unknown is never shown as zero, nor an estimate as a count. */
export function usageLine(usage: Usage, unanswered = 0): string {
  const { calls, input_tokens, output_tokens, estimated_calls } = usage;
  const made =
    counted(calls + unanswered, "model call") +
    (unanswered > 0 ? ` (${formatCount(unanswered)} unanswered)` : "");
  if (calls + input_tokens === 0) return unanswered > 0 ? made : "no model calls";
  const estimate = estimated_calls > 0 ? `; estimated for ${counted(estimated_calls, "call")}` : "";
  return `${made}, ${formatCount(input_tokens)} tokens in, ${formatCount(output_tokens)} out${costOf(usage)}${estimate}`;
}

function costOf({ cost_usd, unpriced_calls }: Usage): string {
  if (unpriced_calls === 0) return `, ${dollars(cost_usd)}`;
  return cost_usd === 0 ? "" : `, ${dollars(cost_usd)} and ${counted(unpriced_calls, "unpriced call")}`;
}

export function usageInBrief({ input_tokens, output_tokens, cost_usd, estimated_calls }: Usage): string {
  const tokens = `${estimated_calls > 0 ? "about " : ""}${counted(input_tokens + output_tokens, "token")}`;
  return cost_usd > 0 ? `${tokens}, ${dollars(cost_usd)}` : tokens;
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.0001 ? "under $0.0001" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`;
}

export function bytes(count: number): string {
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

function twoDigits(count: number): string {
  return String(count).padStart(2, "0");
}
