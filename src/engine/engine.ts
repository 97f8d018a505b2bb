import type { Answer, Opening, Stop } from "../actors/orchestrator.ts";
import type { SupervisorHandlers } from "../actors/supervisor.ts";
import { deltasOf } from "../actors/wiring.ts";
import { toJson } from "../plans/json-value.ts";
import { Memo } from "../plans/memo.ts";
import { suggest } from "../plans/nearest.ts";
import { doubtsOf, isSettled } from "../plans/result.ts";
import type { RunState } from "../plans/state.ts";
import { quote, quoteAll } from "../plans/wording.ts";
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
import type { EventOptions, History } from "./history.ts";
import type { LiveRuns } from "./live-runs.ts";
import { prepare, type Prepared, requireKeys } from "./prepare.ts";
import type { Registry } from "./registry.ts";

const START_OPTIONS = ["input", "source", "signal", "onDelta"];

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
    const { source = "the plan" } = options;
    const unknown = Object.keys(options).find((name) => !START_OPTIONS.includes(name));
    if (unknown)
      throw new InputError("start", [
        `there is no option ${quote(unknown)}. ${suggest(unknown, START_OPTIONS)}`,
      ]);
    const input = readInput(options.input);
    const prepared = await this.#prepare(plan, source);
    requireKeys(prepared, source);
    const trace_id = this.#randomHex() + this.#randomHex();
    return this.#launch(trace_id.slice(0, 16), prepared, { kind: "start", input, trace_id }, options);
  }

  async run<Outputs>(plan: PlanInput<Outputs>, options?: StartOptions): Promise<RunResult<Outputs>> {
    return (await this.start(plan, options)).result;
  }

  async check(plan: unknown, { source = "the plan" }: Pick<StartOptions, "source"> = {}): Promise<Plan> {
    return (await prepare(plan, this.#parts.registry, source)).plan;
  }

  resume(runId: string, options: ResumeOptions = {}): Promise<Run> {
    return this.#resume(runId, options, undefined);
  }

  approve(runId: string, options: AnswerOptions = {}): Promise<Run> {
    return this.#resume(runId, options, { approved: true, id: options.call });
  }

  reject(runId: string, options: AnswerOptions = {}): Promise<Run> {
    return this.#resume(runId, options, { approved: false, id: options.call });
  }

  async runs({ prefix = "", limit = Infinity } = {}): Promise<RunSummary[]> {
    return this.#open().history.list(prefix, limit);
  }

  async show(runId: string): Promise<RunResult> {
    return this.#open().history.result(runId);
  }

  events(runId: string, options: EventOptions = {}): AsyncGenerator<RunEvent, void> {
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

  async #resume(runId: string, options: ResumeOptions, answer: Answer | undefined): Promise<Run> {
    const source = `run ${runId}`;
    const { state } = await this.#open().history.state(runId);
    if (answer) requireDoubt(state, answer, source);
    const prepared = await this.#prepare(state.start.plan, source);
    const parsers = options.plan ? (await this.#prepare(options.plan, source)).parsers : prepared.parsers;
    if (state.ended !== "succeeded" && state.ended !== "cancelled") {
      requireKeys(prepared, source);
      const unparsed = state.start.parsed_nodes.filter(
        (id) => !parsers.has(id) && !(isSettled(state.node(id).status) && !state.node(id).blockedBy),
      );
      if (unparsed.length > 0)
        throw new InputError(source, [
          `the zod schemas of ${quoteAll(unparsed)} hold code, which the journal cannot. Resume it with the "plan" option.`,
        ]);
    }
    return this.#launch(
      runId,
      { ...prepared, parsers },
      { kind: "resume", force: options.force ?? false, answer },
      options,
    );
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
    system.tell(supervisor, "launch", { run_id, brief, opening, streams: onDelta !== undefined });
    if (onDelta) run.ties.push(system.subscribe(deltasOf(run_id), onDelta));
    if (signal) run.ties.push(onAbort(signal, () => this.#stop(run_id, "cancelled")));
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

function requireDoubt(state: RunState, { id }: Answer, source: string): void {
  const ids = doubtsOf(state).map((doubt) => doubt.id);
  if (ids.length === 0) throw new InputError(source, ["no call is in doubt. Resume it to carry on."]);
  if (id !== undefined && !ids.includes(id))
    throw new InputError(source, [`the call ${quote(id)} is not in doubt. ${suggest(id, ids)}`]);
}
