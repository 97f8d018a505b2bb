import type { NodeDelta } from "../actors/wiring.ts";
import type { RunEvent } from "../protocol/event.ts";
import type { Plan, PlanInput } from "../protocol/plan.ts";
import type { RunResult, RunSummary } from "../protocol/result.ts";
import type { RoleInput } from "../protocol/role.ts";
import type { System } from "../runtime/system.ts";
import type { EventOptions } from "./history.ts";

export interface RunOptions {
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
  /** Takes the run even from a process that seems to be alive. That one can then write no more. */
  readonly force?: boolean;
}

export interface AnswerOptions extends ResumeOptions {
  /** The `id` of one call in doubt. By default all of them. */
  readonly call?: string;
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
  /** Resumes a run, making its calls in doubt again. */
  approve(runId: string, options?: AnswerOptions): Promise<Run>;
  /** Resumes a run, failing its calls in doubt. */
  reject(runId: string, options?: AnswerOptions): Promise<Run>;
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
