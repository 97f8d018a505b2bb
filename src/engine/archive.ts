import { z } from "zod";
import { parseInput } from "../plans/problems.ts";
import { resultOf } from "../plans/result.ts";
import { RunState } from "../plans/state.ts";
import { checkPlanShape } from "../plans/check.ts";
import { InputError, messageOf } from "../protocol/errors.ts";
import type { Entry } from "../protocol/event.ts";
import type { Append, Chunk } from "../protocol/store.ts";
import { decodeAll, Encoder } from "../stores/codec.ts";

const FORMAT = 1;

/** One run as plain JSON, to keep or to move to another store. */
export interface RunArchive {
  /** The version of this format. */
  readonly troupe_run: number;
  readonly run_id: string;
  readonly chunks: readonly Chunk[];
}

const archiveSchema = z.strictObject({
  troupe_run: z.int().max(FORMAT, "is a newer format than this release reads. Upgrade Troupe"),
  run_id: z.string().regex(/^[\da-f]{16}$/, "must be a run's id"),
  chunks: z
    .array(z.strictObject({ seq: z.int(), count: z.int(), events: z.string(), texts: z.array(z.string()) }))
    .min(1),
});

export function archiveOf(run_id: string, chunks: readonly Chunk[]): RunArchive {
  return { troupe_run: FORMAT, run_id, chunks };
}

/** Reads a whole archive through before any of it is stored. */
export function readArchive(given: unknown, source: string): { run_id: string; entries: Entry[] } {
  const { run_id, chunks } = parseInput(archiveSchema, given, source, "the archive");
  try {
    const entries = decodeAll(chunks);
    const [first] = entries;
    if (first?.type !== "run:started") throw new Error("it does not begin with the run's start");
    checkPlanShape(first.payload.plan, "its plan");
    resultOf(run_id, RunState.of(entries), "paused");
    return { run_id, entries };
  } catch (error) {
    throw new InputError(source, [`the archive is damaged: ${messageOf(error)}`]);
  }
}

/** The append that stores a run whole. It has no writer, so it is paused unless it had ended. */
export function wholeRun(run_id: string, entries: readonly Entry[]): Omit<Append, "owner"> {
  const { start, ended } = RunState.of(entries);
  const { task_id, root_task } = start.plan;
  const [first, last] = [entries[0], entries.at(-1)] as [Entry, Entry];
  const chunk = new Encoder([]).encode(1, entries);
  return {
    run_id,
    epoch: 1,
    chunk,
    status: ended ?? "paused",
    timestamp: last.timestamp,
    heading: { task_id, root_task, started_at: first.timestamp },
  };
}
