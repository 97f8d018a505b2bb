import type { ZodType } from "zod";
import type { Audience } from "../actors/supervisor.ts";
import { fieldOf, TroupeError } from "../protocol/errors.ts";
import type { RunResult } from "../protocol/result.ts";
import type { Cancel } from "../runtime/actor.ts";

class Deferred<Value> {
  resolve!: (value: Value) => void;
  reject!: (error: unknown) => void;
  readonly promise = new Promise<Value>((resolve, reject) => {
    this.resolve = resolve;
    this.reject = reject;
  });
}

/** The host's side of a run that is under way. */
export class LiveRun {
  readonly started = new Deferred<void>();
  readonly result = new Deferred<RunResult>();
  readonly parsers: ReadonlyMap<string, ZodType>;
  /** Listeners to remove at its end, so that a long-lived signal keeps no finished run. */
  readonly ties: Cancel[] = [];

  constructor(parsers: ReadonlyMap<string, ZodType>) {
    this.parsers = parsers;
  }
}

const MOST_LOSSES = 1000;

/** The runs that this engine has under way. */
export class LiveRuns implements Audience {
  readonly #runs = new Map<string, LiveRun>();
  /** Why the latest runs that could not write their own end were lost. */
  readonly #losses = new Map<string, unknown>();

  add(runId: string, parsers: ReadonlyMap<string, ZodType>): LiveRun {
    if (this.#runs.has(runId)) throw new TroupeError("run_busy", `Run ${runId} is under way already.`);
    const run = new LiveRun(parsers);
    this.#runs.set(runId, run);
    this.#losses.delete(runId);
    return run;
  }

  get(runId: string): LiveRun | undefined {
    return this.#runs.get(runId);
  }

  all(): [string, LiveRun][] {
    return [...this.#runs];
  }

  throwIfLost(runId: string): void {
    if (this.#losses.has(runId)) throw this.#losses.get(runId);
  }

  started(runId: string): void {
    this.#runs.get(runId)?.started.resolve();
  }

  finished(result: RunResult): void {
    this.#end(result.run_id)?.result.resolve(result);
  }

  lost(runId: string, error: unknown): void {
    const run = this.#end(runId);
    // A run that another process has is not lost: it was never ours.
    if (fieldOf(error, "code") !== "run_busy") this.#losses.set(runId, error);
    if (this.#losses.size > MOST_LOSSES) this.#losses.delete(this.#losses.keys().next().value as string);
    // Nobody has to be awaiting the result, and a library must not bring its host down.
    run?.result.promise.catch(() => {});
    run?.result.reject(error);
    run?.started.reject(error);
  }

  #end(runId: string): LiveRun | undefined {
    const run = this.#runs.get(runId);
    this.#runs.delete(runId);
    run?.ties.forEach((untie) => untie());
    return run;
  }
}
