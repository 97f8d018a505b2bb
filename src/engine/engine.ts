import type { Opening, Stop } from "../actors/orchestrator.ts";
import type { SupervisorHandlers } from "../actors/supervisor.ts";
import { deltasOf } from "../actors/wiring.ts";
import { toJson } from "../plans/json-value.ts";
import { Memo } from "../plans/memo.ts";
import { InputError, messageOf, TroupeError } from "../protocol/errors.ts";
import type { RunEvent } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Plan, PlanInput } from "../protocol/plan.ts";
import type { RunResult, RunSummary } from "../protocol/result.ts";
import type { RoleInput } from "../protocol/role.ts";
import type { ActorRef } from "../runtime/actor.ts";
import { onAbort } from "../runtime/scope.ts";
import type { System } from "../runtime/system.ts";
import type { AnswerOptions, Engine, ResumeOptions, Run, RunOptions, StartOptions } from "./api.ts";
import { checkOptions } from "./call-options.ts";
import type { EventOptions, History } from "./history.ts";
import type { LiveRuns } from "./live-runs.ts";
import { prepare, type Prepared, prepareStored, requireKeys } from "./prepare.ts";
import type { Registry } from "./registry.ts";
import { requireDoubt, requireResumable } from "./resume.ts";

export interface Parts {
  readonly system: System;
  readonly supervisor: ActorRef<SupervisorHandlers>;
  readonly registry: Registry;
  readonly history: History;
  readonly live: LiveRuns;
  /** Stops the actors, and the system too if it is the engine's own. */
  readonly shutDown: () => Promise<void>;
}

/** The host's side of an engine: checks what it is given, and hands it to the supervisor. */
export class HostEngine implements Engine {
  readonly system: System;
  readonly #parts: Parts;
  #prepared = new Memo<Promise<Prepared>>();
  #closing: Promise<void> | undefined;

  constructor(parts: Parts) {
    this.system = parts.system;
    this.#parts = parts;
  }

  async start<Outputs>(plan: PlanInput<Outputs>, options: StartOptions = {}): Promise<Run<Outputs>> {
    checkOptions("start", options);
    const { source = "the plan" } = options;
    const input = readInput(options.input);
    const prepared = await this.#prepare(plan, source);
    requireKeys(prepared, source);
    const trace_id = this.#randomHex() + this.#randomHex();
    return this.#launch(trace_id.slice(0, 16), prepared, { kind: "start", input, trace_id }, options);
  }

  async run<Outputs>(plan: PlanInput<Outputs>, options?: StartOptions): Promise<RunResult<Outputs>> {
    return (await this.start(plan, options)).result;
  }

  async check(plan: unknown, options: Pick<StartOptions, "source"> = {}): Promise<Plan> {
    checkOptions("check", options);
    return (await prepare(plan, this.#parts.registry, options.source ?? "the plan")).plan;
  }

  resume(runId: string, options: ResumeOptions = {}): Promise<Run> {
    return this.#resume("resume", runId, options);
  }

  approve(runId: string, options: AnswerOptions = {}): Promise<Run> {
    return this.#resume("approve", runId, options);
  }

  reject(runId: string, options: AnswerOptions = {}): Promise<Run> {
    return this.#resume("reject", runId, options);
  }

  async runs(options: { readonly prefix?: string; readonly limit?: number } = {}): Promise<RunSummary[]> {
    checkOptions("runs", options);
    return this.#open().history.list(options.prefix ?? "", options.limit ?? Infinity);
  }

  async show(runId: string): Promise<RunResult> {
    return this.#open().history.result(runId);
  }

  events(runId: string, options: EventOptions = {}): AsyncGenerator<RunEvent, void> {
    checkOptions("events", options);
    const { history, live } = this.#open();
    return history.events(runId, options, () => live.throwIfLost(runId));
  }

  addRole(role: RoleInput): void {
    this.#parts.registry.addRole(role, "addRole");
    this.#prepared = new Memo();
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const { live, shutDown } = this.#parts;
    await Promise.allSettled(
      live.all().map(([runId, run]) => (this.#stop(runId, "paused"), run.result.promise)),
    );
    await shutDown();
  }

  #open(): Parts {
    if (this.#closing) throw new TroupeError("engine_closed", "The engine is closed.");
    return this.#parts;
  }

  /** A service starts the same few plans again and again, so each is checked once. */
  #prepare(plan: unknown, source: string): Promise<Prepared> {
    const make = () => prepare(plan, this.#parts.registry, source);
    const text = asPlainText(plan);
    return text === undefined ? make() : this.#prepared.get(source + text, make);
  }

  async #resume(
    method: "resume" | "approve" | "reject",
    runId: string,
    options: AnswerOptions,
  ): Promise<Run> {
    checkOptions(method, options);
    const answer = method === "resume" ? undefined : { approved: method === "approve", id: options.call };
    const source = `run ${runId}`;
    const { state } = await this.#open().history.state(runId);
    if (answer) requireDoubt(state, answer, source);
    const prepared = options.plan
      ? await this.#prepare(options.plan, source)
      : prepareStored(state.start.plan, this.#parts.registry, source);
    requireResumable(state, prepared, source);
    const opening = { kind: "resume", seq: state.seq, force: options.force ?? false, answer } as const;
    return this.#launch(runId, prepared, opening, options);
  }

  async #launch<Outputs>(
    run_id: string,
    { brief, parsers }: Prepared,
    opening: Opening,
    { signal, onDelta }: RunOptions,
  ): Promise<Run<Outputs>> {
    const { system, supervisor, live } = this.#open();
    signal?.throwIfAborted();
    const run = live.add(run_id, parsers);
    if (onDelta) run.ties.push(system.subscribe(deltasOf(run_id), onDelta));
    if (signal) run.ties.push(onAbort(signal, () => this.#stop(run_id, "cancelled")));
    try {
      system.tell(supervisor, "launch", { run_id, brief, opening, streams: onDelta !== undefined });
    } catch (error) {
      // A borrowed system may have been closed under the engine.
      live.lost(run_id, error);
    }
    await run.started.promise;

    const result = run.result.promise as Promise<RunResult<Outputs>>;
    const stop = (status: Stop) => {
      if (live.get(run_id) === run) this.#stop(run_id, status);
      return result;
    };
    return {
      run_id,
      result,
      events: (options) => this.events(run_id, options),
      cancel: () => stop("cancelled"),
      pause: () => stop("paused"),
    };
  }

  #stop(run_id: string, status: Stop): void {
    this.system.tell(this.#parts.supervisor, "stop", { run_id, status });
  }

  #randomHex(): string {
    const word = () =>
      Math.floor(this.system.random() * 2 ** 32)
        .toString(16)
        .padStart(8, "0");
    return word() + word();
  }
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
