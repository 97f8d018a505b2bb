import type { Answer } from "../actors/orchestrator.ts";
import type { SupervisorHandlers } from "../actors/supervisor.ts";
import { toJson } from "../plans/json-value.ts";
import { Memo } from "../plans/memo.ts";
import { RunState } from "../plans/state.ts";
import { fieldOf, InputError, messageOf, TroupeError } from "../protocol/errors.ts";
import type { RunEvent } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Plan, PlanInput } from "../protocol/plan.ts";
import type { Replay, RunResult, RunSummary } from "../protocol/result.ts";
import type { RoleInput } from "../protocol/role.ts";
import type { ActorRef } from "../runtime/actor.ts";
import type { System } from "../runtime/system.ts";
import type {
  AnswerOptions,
  Engine,
  ForkOptions,
  PruneOptions,
  Resumed,
  ResumeOptions,
  Run,
  StartOptions,
} from "./api.ts";
import { archiveOf, readArchive, type RunArchive } from "./archive.ts";
import { readBudget } from "./budget.ts";
import { checkOptions } from "./call-options.ts";
import { forkOf } from "./fork.ts";
import type { EventOptions, History } from "./history.ts";
import { Launcher } from "./launcher.ts";
import type { LiveRuns } from "./live-runs.ts";
import { idle, prepare, type Prepared, prepareStored, requireKeys } from "./prepare.ts";
import type { Registry } from "./registry.ts";
import { replay } from "./replay.ts";
import { canGoOn, idsToAnswer, requireResumable } from "./resume.ts";

export interface Parts {
  readonly system: System;
  readonly supervisor: ActorRef<SupervisorHandlers>;
  readonly registry: Registry;
  readonly history: History;
  readonly live: LiveRuns;
  /** Stops the actors, and the system too if it is the engine's own. */
  readonly shutDown: () => Promise<void>;
}

/** The host's side of an engine: checks what it is given, and hands it to the launcher or the store. */
export class HostEngine implements Engine {
  readonly system: System;
  readonly #parts: Parts;
  readonly #launcher: Launcher;
  #prepared = new Memo<Promise<Prepared>>();
  #closing: Promise<void> | undefined;

  constructor(parts: Parts) {
    this.system = parts.system;
    this.#parts = parts;
    this.#launcher = new Launcher(parts.system, parts.supervisor, parts.live, this);
  }

  get #history(): History {
    this.#launcher.requireOpen();
    return this.#parts.history;
  }

  async start<Outputs>(plan: PlanInput<Outputs>, options: StartOptions = {}): Promise<Run<Outputs>> {
    checkOptions("start", options);
    const { source = "the plan" } = options;
    const input = this.#parts.registry.redact(readInput(options.input));
    const prepared = await this.#prepare(plan, source);
    requireKeys(prepared, source);
    const budget = readBudget(options.budget, {}, prepared, source);
    const { run_id, trace_id } = this.#launcher.newIds();
    return this.#launcher.launch(run_id, prepared, { kind: "start", input, trace_id, budget }, options);
  }

  async run<Outputs>(plan: PlanInput<Outputs>, options?: StartOptions): Promise<RunResult<Outputs>> {
    return (await this.start(plan, options)).result;
  }

  async check(plan: unknown, options: Pick<StartOptions, "source"> = {}): Promise<Plan> {
    checkOptions("check", options);
    return (await prepare(plan, this.#parts.registry, options.source ?? "the plan")).plan;
  }

  async resume(runId: string, options: ResumeOptions = {}): Promise<Run> {
    checkOptions("resume", options);
    return this.#reopen(runId, (await this.#history.state(runId)).state, options, { retry: true });
  }

  async resumeAll(): Promise<Resumed> {
    const outcome: Resumed = { resumed: [], refused: [] };
    for (const { run_id, status } of (await this.runs()).reverse()) {
      try {
        const state = status === "paused" ? (await this.#history.state(run_id)).state : undefined;
        if (state && canGoOn(state))
          outcome.resumed.push(await this.#reopen(run_id, state, {}, { retry: false }));
      } catch (error) {
        outcome.refused.push({ run_id, error });
      }
    }
    return outcome;
  }

  approve(runId: string, options: AnswerOptions = {}): Promise<Run> {
    return this.#answer("approve", runId, options);
  }

  reject(runId: string, options: AnswerOptions = {}): Promise<Run> {
    return this.#answer("reject", runId, options);
  }

  async cancel(runId: string): Promise<RunResult> {
    const own = this.#launcher.find(runId);
    if (own) return own.cancel();
    const { run, state } = await this.#history.state(runId);
    if (run.status !== "paused" && run.status !== "running") return this.show(runId);
    try {
      return await (
        await this.#launcher.launch(runId, idle(state.start.plan), { kind: "cancel" }, {})
      ).result;
    } catch (error) {
      if (fieldOf(error, "code") !== "run_busy") throw error;
    }
    // Its writer will act on the request, or stop first and leave the run to us.
    await this.#history.requestCancel(runId);
    await this.#history.untilStopped(runId);
    return this.cancel(runId);
  }

  async fork(runId: string, options: ForkOptions): Promise<Run> {
    checkOptions("fork", options);
    const { registry } = this.#parts;
    const { entries, state: parent } = await this.#history.state(runId);
    const { run_id, trace_id } = this.#launcher.newIds();
    const forked = forkOf(entries, options, {
      parent: runId,
      trace_id,
      timestamp: this.system.now(),
      redact: registry.redact,
    });
    const state = RunState.of(forked);
    const source = `run ${runId}`;
    const { parsers } = await this.#prepareAgain(parent, options.plan, source);
    const prepared = { ...prepareStored(state.start.plan, registry, source), parsers };
    const launch = this.#resumption(run_id, state, prepared, options, { retry: false }, source);
    await this.#history.store(run_id, forked);
    return launch();
  }

  async replay(runId: string): Promise<Replay> {
    const { entries, state } = await this.#history.state(runId);
    const { registry } = this.#parts;
    return replay(
      runId,
      entries,
      prepareStored(state.start.plan, registry, `run ${runId}`),
      registry,
      this.system,
    );
  }

  async runs(options: { readonly prefix?: string; readonly limit?: number } = {}): Promise<RunSummary[]> {
    checkOptions("runs", options);
    return this.#history.list(options.prefix ?? "", options.limit ?? Infinity);
  }

  async show(runId: string): Promise<RunResult> {
    return this.#history.result(runId);
  }

  events(runId: string, options: EventOptions = {}): AsyncGenerator<RunEvent, void> {
    checkOptions("events", options);
    return this.#history.events(runId, options, () => this.#parts.live.throwIfLost(runId));
  }

  async export(runId: string): Promise<RunArchive> {
    return archiveOf(runId, await this.#history.chunks(runId));
  }

  async import(archive: unknown, options: Pick<StartOptions, "source"> = {}): Promise<RunResult> {
    checkOptions("check", options);
    const { run_id, entries } = readArchive(archive, options.source ?? "import");
    await this.#history.store(run_id, entries);
    return this.show(run_id);
  }

  async delete(runId: string): Promise<void> {
    await this.#history.chunks(runId);
    if ((await this.#history.remove([runId])).length === 0)
      throw new TroupeError("run_busy", `Run ${runId} is under way. Cancel it first.`);
  }

  async prune(options: PruneOptions): Promise<string[]> {
    checkOptions("prune", options);
    const { olderThanMs, keep } = options;
    if (olderThanMs === undefined && keep === undefined)
      throw new InputError("prune", ['say what to keep, with "olderThanMs" or "keep".']);
    const before = olderThanMs === undefined ? undefined : this.system.now() - olderThanMs;
    const ended = (await this.runs()).filter(({ status }) => status !== "running" && status !== "paused");
    const stale = ended
      .slice(keep ?? 0)
      .filter(({ updated_at }) => before === undefined || updated_at <= before);
    return this.#history.remove(
      stale.map(({ run_id }) => run_id),
      before,
    );
  }

  addRole(role: RoleInput): void {
    this.#parts.registry.addRole(role, "addRole");
    this.#prepared = new Memo();
  }

  close(): Promise<void> {
    this.#launcher.closed = true;
    return (this.#closing ??= this.#launcher.pauseAll().then(this.#parts.shutDown));
  }

  /** A service starts the same few plans again and again, so each is checked once. */
  #prepare(plan: unknown, source: string): Promise<Prepared> {
    const make = () => prepare(plan, this.#parts.registry, source);
    const text = asPlainText(plan);
    return text === undefined ? make() : this.#prepared.get(source + text, make);
  }

  async #prepareAgain({ start }: RunState, plan: PlanInput | undefined, source: string): Promise<Prepared> {
    return plan ? this.#prepare(plan, source) : prepareStored(start.plan, this.#parts.registry, source);
  }

  async #answer(method: "approve" | "reject", runId: string, options: AnswerOptions): Promise<Run> {
    checkOptions(method, options);
    const { run, state, entries } = await this.#history.state(runId);
    const ids = idsToAnswer(state, entries, run, options.call);
    const own = this.#launcher.find(runId);
    if (ids.length === 0) return own ?? this.#onlooker(runId);
    const feedback = options.feedback?.trim()
      ? { feedback: this.#parts.registry.redact(options.feedback) }
      : undefined;
    const answer = { ids, decision: { approved: method === "approve", ...feedback } };
    if (own && (await this.#launcher.answer(runId, answer))) return own;
    // A run that was just stopping is resumed with the answer.
    const stopped = own ? (await own.result, await this.#history.state(runId)).state : state;
    return this.#reopen(runId, stopped, options, { retry: false, answer });
  }

  async #reopen(runId: string, state: RunState, options: ResumeOptions, purpose: Purpose): Promise<Run> {
    const source = `run ${runId}`;
    return this.#resumption(
      runId,
      state,
      await this.#prepareAgain(state, options.plan, source),
      options,
      purpose,
      source,
    )();
  }

  /** Throws if the run cannot go on here. Nothing changes until the function that it gives is called. */
  #resumption(
    runId: string,
    state: RunState,
    prepared: Prepared,
    options: ResumeOptions,
    purpose: Purpose,
    source: string,
  ): () => Promise<Run> {
    const { force = false } = options;
    requireResumable(state, prepared, force, source);
    const budget = readBudget(options.budget, state.spending.budget, prepared, source);
    return () =>
      this.#launcher.launch(
        runId,
        prepared,
        { kind: "resume", seq: state.seq, force, budget, ...purpose },
        options,
      );
  }

  /** A handle on a run that is not under way here. */
  #onlooker(run_id: string): Run {
    const result = this.#history.untilStopped(run_id).then(() => this.show(run_id));
    result.catch(() => {});
    return {
      run_id,
      result,
      events: (options) => this.events(run_id, options),
      cancel: () => this.cancel(run_id),
      pause: () => this.show(run_id),
    };
  }
}

interface Purpose {
  /** Whether failed nodes get another go. */
  readonly retry: boolean;
  readonly answer?: Answer;
}

function readInput(input: unknown): Json {
  try {
    return toJson(input, "It");
  } catch (error) {
    throw new InputError("the run's input", [messageOf(error)]);
  }
}

/** Undefined for a plan that holds more than JSON can say, such as a zod schema. */
function asPlainText(plan: unknown): string | undefined {
  try {
    return JSON.stringify(toJson(plan, "The plan", LIMITS.planBytes));
  } catch {
    return undefined;
  }
}
