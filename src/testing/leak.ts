import { setTimeout } from "node:timers/promises";
import { ScriptedDirector } from "../runtime/simulation/directors.ts";
import type { Finding } from "../runtime/simulation/finding.ts";
import type { Outcome } from "../runtime/simulation/trial.ts";
import type { Replay } from "./shrink.ts";

// Taken now, before a test can put a fake in its place.
const reallySleep = setTimeout;

const ADVICE =
  "Take time and randomness from ctx, step or the system, not from Date, Math.random or crypto, and keep no state between runs.";

/** Makes a run's choices twice more and compares every message, to see whether anything else steers it. */
export async function findLeak(original: Outcome<unknown>, replay: Replay): Promise<Finding | undefined> {
  const first = await replay(new ScriptedDirector(original.trace.choices));
  // The real clock must have moved, or a scenario that reads it would look the same.
  await reallySleep(2);
  const second = await replay(new ScriptedDirector(original.trace.choices));

  const [a, b] = [linesOf(first), linesOf(second)];
  const at = a.findIndex((line, index) => line !== b[index]);
  if (at < 0 && first.trace.hash === original.trace.hash && first.finding?.code === original.finding?.code)
    return undefined;
  const how =
    at < 0 ? "took other steps, or ended otherwise." : `parted at step ${at + 1}:\n  ${a[at]}\n  ${b[at]}`;
  const message = `Nondeterminism: two runs with the same choices ${how}\n${ADVICE}`;
  return { code: "nondeterminism", message, cause: original.finding?.cause };
}

function linesOf({ trace, finding }: Outcome<unknown>): string[] {
  return [...trace.lines, `the end: ${finding?.code ?? "passed"}`];
}
