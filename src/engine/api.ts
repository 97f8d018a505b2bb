import type { NodeDelta } from "../actors/wiring.ts";
import type { RunEvent } from "../protocol/event.ts";
import type { Plan, PlanInput } from "../protocol/plan.ts";
import type { Replay, RunResult, RunSummary } from "../protocol/result.ts";
import type { RoleInput } from "../protocol/role.ts";
import type { System } from "../runtime/system.ts";
import type { EventOptions } from "./history.ts";
import type { Budget } from "../protocol/budget.ts";
import type { RunArchive } from "./archive.ts";

export interface RunOptions {
  /** The most that the run may spend in all, before and after any pause. On a resume it replaces the caps that it names. */
  readonly budget?: Budget;
  /** Cancels the run. */
  readonly signal?: AbortSignal;
  /** Hears models' answers as they stream. */
  readonly onDelta?: (delta: NodeDelta) => void;
}

export interface StartOptions extends RunOptions {
  /** Any JSON value. Every node can see it. */
  readonly input?: unknown;
  /** Names the plan in errors, such as the file that it came from. */
  readonly source?: string;
}

export interface ResumeOptions extends RunOptions {
  /** The plan again. Needed only if its zod schemas refine or transform, since the journal holds no code. */
  readonly plan?: PlanInput;
  /** Takes the run even from a process that seems to be alive. That one can then write no more. Also lets it move to DeepSeek. */
  readonly force?: boolean;
}

export interface AnswerOptions extends ResumeOptions {
  /** The `id` of one approval or call in doubt. By default all of them. */
  readonly call?: string;
  /** With an approval, it reaches the node and those that depend on it. With a rejection, an agent revises by it. */
  readonly feedback?: string;
}

export interface ForkOptions extends ResumeOptions {
  /** The node to run again, with all that depends on it. */
  readonly from: string;
  /** For an agent: a new `description`, or another model. */
  readonly prompt?: string;
  readonly model?: string;
  /** For a tool or pattern: new arguments. */
  readonly args?: unknown;
  /** Gives the node this output in place of running it. */
  readonly output?: unknown;
}

/** Which ended runs to delete. With both, a run must meet both. */
export interface PruneOptions {
  /** Those that ended this long ago, and cached results as old. */
  readonly olderThanMs?: number;
  /** All but this many of the newest. */
  readonly keep?: number;
}

export interface Resumed {
  readonly resumed: Run[];
  /** Runs that cannot go on here, such as for want of a tool. They stay as they were. */
  readonly refused: { readonly run_id: string; readonly error: unknown }[];
}

export interface Run<Outputs = Record<string, unknown>> {
  readonly run_id: string;
  /** Resolves however the nodes fare. It rejects only if the run could not be journaled. */
  readonly result: Promise<RunResult<Outputs>>;
  /** Committed events, live, until the run stops. */
  events(options?: EventOptions): AsyncGenerator<RunEvent, void>;
  /** Stops the run for good. Finished nodes keep their outputs. */
  cancel(): Promise<RunResult<Outputs>>;
  /** Stops the run so that it can be resumed. */
  pause(): Promise<RunResult<Outputs>>;
}

export interface Engine {
  /** The actors' system, for its statistics and lifecycle events. */
  readonly system: System;
  /** Checks the plan, and resolves once the run is in the store. */
  start<Outputs = Record<string, unknown>>(
    plan: PlanInput<Outputs>,
    options?: StartOptions,
  ): Promise<Run<Outputs>>;
  /** Starts a run and waits for its result. */
  run<Outputs = Record<string, unknown>>(
    plan: PlanInput<Outputs>,
    options?: StartOptions,
  ): Promise<RunResult<Outputs>>;
  /** Gives the plan as plain data, or rejects with an `InputError` that lists its faults. It needs no key. */
  check(plan: unknown, options?: Pick<StartOptions, "source">): Promise<Plan>;
  /** Carries on with a paused or interrupted run, or with the failed nodes of a failed one. */
  resume(runId: string, options?: ResumeOptions): Promise<Run>;
  /** Resumes every run that was interrupted, or paused by hand. Those that wait for a person or a budget stay. */
  resumeAll(): Promise<Resumed>;
  /** Says yes to what a run waits for, and resumes it. A call in doubt is made again. A second answer changes nothing. */
  approve(runId: string, options?: AnswerOptions): Promise<Run>;
  /** Says no, and resumes it. */
  reject(runId: string, options?: AnswerOptions): Promise<Run>;
  /** Stops a run for good, whichever process has it, and resolves once it has stopped. */
  cancel(runId: string): Promise<RunResult>;
  /** Starts a new run from an old one's finished work. The old one is left as it is. */
  fork(runId: string, options: ForkOptions): Promise<Run>;
  /** Runs today's prompts and patterns against a run's journal, with no model or tool, and says where they first part. */
  replay(runId: string): Promise<Replay>;
  export(runId: string): Promise<RunArchive>;
  import(archive: unknown, options?: Pick<StartOptions, "source">): Promise<RunResult>;
  delete(runId: string): Promise<void>;
  /** Deletes runs that have ended, never paused ones, and gives their ids. */
  prune(options: PruneOptions): Promise<string[]>;
  /** The store's runs, newest first. */
  runs(options?: { readonly prefix?: string; readonly limit?: number }): Promise<RunSummary[]>;
  /** A run as the store has it now. */
  show(runId: string): Promise<RunResult>;
  events(runId: string, options?: EventOptions): AsyncGenerator<RunEvent, void>;
  /** Adds a role, or changes one. Runs under way keep the roles that they started with. */
  addRole(role: RoleInput): void;
  /** Pauses the runs under way, and lets the process exit. */
  close(): Promise<void>;
}
