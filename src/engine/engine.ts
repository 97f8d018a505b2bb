import type { SupervisorHandlers } from "../actors/supervisor.ts";
import { toJson } from "../plans/json-value.ts";
import { InputError, messageOf } from "../protocol/errors.ts";
import type { RunEvent } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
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
import type { EventOptions, History } from "./history.ts";
import { Launcher } from "./launcher.ts";
import type { LiveRuns } from "./live-runs.ts";
import { prepare, Preparer, prepareStored, requireKeys } from "./prepare.ts";
import type { Registry } from "./registry.ts";
import { replay } from "./replay.ts";
import { Resumer } from "./resumer.ts";

export interface Parts {
  readonly system: System;
  readonly supervisor: ActorRef<SupervisorHandlers>;
  readonly registry: Registry;
  readonly history: History;
  readonly live: LiveRuns;
  /** Stops the actors, and the system too if it is the engine's own. */
  readonly shutDown: () => Promise<void>;
}

/** The host's side of an engine: checks what it is given, and hands it to the launcher, the resumer or the store. */
export class HostEngine implements Engine {
  readonly system: System;
  readonly #parts: Parts;
  readonly #launcher: Launcher;
  readonly #resumer: Resumer;
  readonly #preparer: Preparer;
  #closing: Promise<void> | undefined;

  constructor(parts: Parts) {
    this.system = parts.system;
    this.#parts = parts;
    this.#launcher = new Launcher(parts.system, parts.supervisor, parts.live, this);
    this.#resumer = new Resumer(parts, this.#launcher);
    this.#preparer = new Preparer(parts.registry);
  }

  get #history(): History {
    this.#launcher.requireOpen();
    return this.#parts.history;
  }

  async start<Outputs>(plan: PlanInput<Outputs>, options: StartOptions = {}): Promise<Run<Outputs>> {
    checkOptions("start", options);
    const { source = "the plan" } = options;
    const input = this.#parts.registry.redact(readInput(options.input));
    const prepared = await this.#preparer.prepare(plan, source);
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
    return this.#resumer.resume(runId, options);
  }

  resumeAll(): Promise<Resumed> {
    return this.#resumer.resumeAll();
  }

  async approve(runId: string, options: AnswerOptions = {}): Promise<Run> {
    checkOptions("approve", options);
    return this.#resumer.answer(runId, true, options);
  }

  async reject(runId: string, options: AnswerOptions = {}): Promise<Run> {
    checkOptions("reject", options);
    return this.#resumer.answer(runId, false, options);
  }

  cancel(runId: string): Promise<RunResult> {
    return this.#resumer.cancel(runId);
  }

  async fork(runId: string, options: ForkOptions): Promise<Run> {
    checkOptions("fork", options);
    return this.#resumer.fork(runId, options);
  }

  async replay(runId: string): Promise<Replay> {
    const { entries, state } = await this.#history.state(runId);
    const { registry } = this.#parts;
    const prepared = prepareStored(state.start.plan, registry, `run ${runId}`);
    return replay(runId, entries, prepared, registry, this.system);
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
    checkOptions("import", options);
    const { run_id, entries } = readArchive(archive, options.source ?? "import");
    await this.#history.store(run_id, entries);
    return this.show(run_id);
  }

  async delete(runId: string): Promise<void> {
    return this.#history.delete(runId);
  }

  async prune(options: PruneOptions = {}): Promise<string[]> {
    checkOptions("prune", options);
    return this.#history.prune(options);
  }

  addRole(role: RoleInput): void {
    this.#parts.registry.addRole(role, "addRole");
    this.#preparer.forget();
  }

  close(): Promise<void> {
    this.#launcher.closed = true;
    return (this.#closing ??= this.#launcher.pauseAll().then(this.#parts.shutDown));
  }
}

function readInput(input: unknown): Json {
  try {
    return toJson(input, "It");
  } catch (error) {
    throw new InputError("the run's input", [messageOf(error)]);
  }
}
