import type { Answer } from "../actors/orchestrator.ts";
import { questionsFor } from "../plans/result.ts";
import { RunState } from "../plans/state.ts";
import { fieldOf } from "../protocol/errors.ts";
import type { RunResult } from "../protocol/result.ts";
import type { System } from "../runtime/system.ts";
import type { AnswerOptions, ForkOptions, Resumed, ResumeOptions, Run } from "./api.ts";
import { readBudget } from "./budget.ts";
import { forkOf } from "./fork.ts";
import type { History } from "./history.ts";
import type { Launcher } from "./launcher.ts";
import { idle } from "./prepare.ts";
import type { Registry } from "./registry.ts";
import { canGoOn, idsToAnswer, prepareAgain, requireResumable } from "./resume.ts";

interface Parts {
  readonly system: System;
  readonly registry: Registry;
  readonly history: History;
}

interface Purpose {
  /** Whether failed nodes get another go. */
  readonly retry: boolean;
  readonly answer?: Answer;
}

/** Takes up stored runs again: to carry on, to answer, to cancel or to fork. Other processes may be doing the same. */
export class Resumer {
  readonly #parts: Parts;
  readonly #launcher: Launcher;

  constructor(parts: Parts, launcher: Launcher) {
    this.#parts = parts;
    this.#launcher = launcher;
  }

  get #history(): History {
    this.#launcher.requireOpen();
    return this.#parts.history;
  }

  async resume(runId: string, options: ResumeOptions): Promise<Run> {
    const { state } = await this.#history.state(runId);
    return this.#reopen(runId, state, options, { retry: true });
  }

  async resumeAll(): Promise<Resumed> {
    const outcome: Resumed = { resumed: [], refused: [] };
    const paused = (await this.#history.list("", Infinity)).filter(({ status }) => status === "paused");
    for (const { run_id } of paused.reverse()) {
      try {
        const { state } = await this.#history.state(run_id);
        if (canGoOn(state)) outcome.resumed.push(await this.#reopen(run_id, state, {}, { retry: false }));
      } catch (error) {
        outcome.refused.push({ run_id, error });
      }
    }
    return outcome;
  }

  /** Keeps at it until the answer is in the journal, or someone else's is. */
  async answer(runId: string, approved: boolean, options: AnswerOptions): Promise<Run> {
    const seen = await this.#history.state(runId);
    const feedback = options.feedback?.trim() && { feedback: this.#parts.registry.redact(options.feedback) };
    const answer: Answer = {
      ids: idsToAnswer(seen.state, seen.entries, seen.run, options.call),
      seq: seen.state.seq,
      decision: { approved, ...feedback },
    };
    for (let { state } = seen; isAwaited(answer, state); { state } = await this.#history.state(runId)) {
      const run = await this.#deliver(runId, state, answer, options);
      if (run) return run;
    }
    return this.#launcher.find(runId) ?? this.#launcher.onlooker(runId, this.#history.untilStopped(runId));
  }

  async cancel(runId: string): Promise<RunResult> {
    const own = this.#launcher.find(runId);
    if (own) return own.cancel();
    const { run, state } = await this.#history.state(runId);
    if (run.status !== "paused" && run.status !== "running") return this.#history.result(runId);
    const taken = await unlessBusy(
      this.#launcher.launch(runId, idle(state.start.plan), { kind: "cancel" }, {}),
    );
    if (taken) return taken.result;
    // Another process will act on the request, or stop first and leave the run to us.
    if (!this.#launcher.find(runId)) {
      await this.#history.requestCancel(runId);
      await this.#history.untilStopped(runId);
    }
    return this.cancel(runId);
  }

  async fork(parent: string, options: ForkOptions): Promise<Run> {
    const { registry, system } = this.#parts;
    const { entries } = await this.#history.state(parent);
    const { run_id, trace_id } = this.#launcher.newIds();
    const forked = forkOf(entries, options, {
      parent,
      trace_id,
      timestamp: system.now(),
      redact: registry.redact,
    });
    const launch = await this.#ready(run_id, RunState.of(forked), options, { retry: false }, `run ${parent}`);
    await this.#history.store(run_id, forked);
    return launch();
  }

  /** Gives nothing if the run's writer could not take the answer, once that writer is out of the way. */
  async #deliver(
    runId: string,
    state: RunState,
    answer: Answer,
    options: ResumeOptions,
  ): Promise<Run | undefined> {
    const own = this.#launcher.find(runId);
    if (own) {
      if (await this.#launcher.answer(runId, answer)) return own;
      await own.result.catch(() => {});
      return undefined;
    }
    const run = await unlessBusy(this.#reopen(runId, state, options, { retry: false, answer }));
    if (!run && !this.#launcher.find(runId)) await this.#history.untilStopped(runId);
    return run;
  }

  async #reopen(runId: string, state: RunState, options: ResumeOptions, purpose: Purpose): Promise<Run> {
    return (await this.#ready(runId, state, options, purpose, `run ${runId}`))();
  }

  /** Throws if the run cannot go on here. Nothing changes until the function that it gives is called. */
  async #ready(
    runId: string,
    state: RunState,
    options: ResumeOptions,
    purpose: Purpose,
    source: string,
  ): Promise<() => Promise<Run>> {
    const { force = false, plan, signal } = options;
    const prepared = await prepareAgain(state, plan, this.#parts.registry, source);
    requireResumable(state, prepared, force, source);
    const budget = readBudget(options.budget, state.spending.budget, prepared, source);
    signal?.throwIfAborted();
    const opening = { kind: "resume", seq: state.seq, force, budget, ...purpose } as const;
    return () => this.#launcher.launch(runId, prepared, opening, options);
  }
}

function isAwaited(answer: Answer, state: RunState): boolean {
  return (state.ended ?? "paused") === "paused" && questionsFor(state, answer).length > 0;
}

async function unlessBusy(launch: Promise<Run>): Promise<Run | undefined> {
  try {
    return await launch;
  } catch (error) {
    if (fieldOf(error, "code") !== "run_busy") throw error;
    return undefined;
  }
}
