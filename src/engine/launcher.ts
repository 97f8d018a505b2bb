import type { Answer, Opening, Stop } from "../actors/orchestrator.ts";
import type { SupervisorHandlers } from "../actors/supervisor.ts";
import { deltasOf, PATIENTLY } from "../actors/wiring.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { ActorRef } from "../runtime/actor.ts";
import { onAbort } from "../runtime/scope.ts";
import type { System } from "../runtime/system.ts";
import type { Engine, Run, RunOptions } from "./api.ts";
import type { LiveRun, LiveRuns } from "./live-runs.ts";
import type { Prepared } from "./prepare.ts";

/** What a handle leaves to the engine, since it works on any stored run. */
type Stored = Pick<Engine, "events" | "cancel" | "show">;

/** Hands runs to the supervisor, and gives back handles on them. */
export class Launcher {
  closed = false;
  readonly #system: System;
  readonly #supervisor: ActorRef<SupervisorHandlers>;
  readonly #live: LiveRuns;
  readonly #stored: Stored;

  constructor(system: System, supervisor: ActorRef<SupervisorHandlers>, live: LiveRuns, stored: Stored) {
    this.#system = system;
    this.#supervisor = supervisor;
    this.#live = live;
    this.#stored = stored;
  }

  requireOpen(): void {
    if (this.closed) throw new TroupeError("engine_closed", "The engine is closed.");
  }

  /** A run's id is the first half of its trace's. */
  newIds(): { run_id: string; trace_id: string } {
    const word = () =>
      Math.floor(this.#system.random() * 2 ** 32)
        .toString(16)
        .padStart(8, "0");
    const run_id = word() + word();
    return { run_id, trace_id: run_id + word() + word() };
  }

  async launch<Outputs>(
    run_id: string,
    { brief, parsers }: Pick<Prepared, "brief" | "parsers">,
    opening: Opening,
    { signal, onDelta }: RunOptions,
  ): Promise<Run<Outputs>> {
    this.requireOpen();
    signal?.throwIfAborted();
    const run = this.#live.add(run_id, parsers);
    if (onDelta) run.ties.push(this.#system.subscribe(deltasOf(run_id), onDelta));
    if (signal) run.ties.push(onAbort(signal, () => this.#stop(run_id, "cancelled")));
    try {
      this.#system.tell(this.#supervisor, "launch", {
        run_id,
        brief,
        opening,
        streams: onDelta !== undefined,
      });
    } catch (error) {
      // A borrowed system may have been closed under the engine.
      this.#live.lost(run_id, error);
    }
    await run.started.promise;
    return this.#handle(run_id, run) as Run<Outputs>;
  }

  /** The run, if this engine has it under way. */
  find(runId: string): Run | undefined {
    const run = this.#live.get(runId);
    return run && this.#handle(runId, run);
  }

  /** A handle on a run that is not under way here. */
  onlooker(run_id: string, stopped: Promise<void>): Run {
    const result = stopped.then(() => this.#stored.show(run_id));
    result.catch(() => {});
    return {
      run_id,
      result,
      events: (options) => this.#stored.events(run_id, options),
      cancel: () => this.#stored.cancel(run_id),
      pause: () => this.#stored.show(run_id),
    };
  }

  answer(run_id: string, answer: Answer): Promise<boolean> {
    return this.#system.ask(this.#supervisor, "answer", { run_id, answer }, PATIENTLY);
  }

  async pauseAll(): Promise<void> {
    await Promise.allSettled(this.#live.all().map(async ([runId, run]) => this.#handle(runId, run).pause()));
  }

  #handle(run_id: string, run: LiveRun): Run {
    const result = run.result.promise;
    const stop = (status: Stop) => {
      if (this.#live.get(run_id) === run) this.#stop(run_id, status);
      return result;
    };
    const cancel = async () => {
      const stopped = await stop("cancelled");
      return stopped.status === "paused" ? this.#stored.cancel(run_id) : stopped;
    };
    return {
      run_id,
      result,
      events: (options) => this.#stored.events(run_id, options),
      cancel,
      pause: () => stop("paused"),
    };
  }

  #stop(run_id: string, status: Stop): void {
    this.#system.tell(this.#supervisor, "stop", { run_id, status });
  }
}
