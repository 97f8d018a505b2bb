import type { ActorDefinition, ActorRef } from "./actor.ts";
import type { Request } from "./requests.ts";
import type { Source } from "./spec.ts";
import type { DeadLetter } from "./topic.ts";

export interface Runnable {
  /** Handles messages for as long as `more` allows, and at least one. */
  run(turn: Turn): void;
}

export interface Turn {
  /** Counts one piece of work done, and says whether another may follow. */
  more(): boolean;
}

/** A timer that can be told whether to keep its thread alive. */
export interface Alarm {
  ref(): unknown;
  unref(): unknown;
  close(): unknown;
}

/** What a simulation is told, so that it can schedule replies and explain a failure. */
export interface Probe {
  /** Gives the promise that the asker is to wait on. `asker` is an actor's id, or 0 for the host's code. */
  asked(request: Request, asker: number, to: ActorRef, name: string): Promise<unknown>;
  spawned(actor: ActorRef): void;
  /** A tell has come to nothing, and nobody listens for dead letters. */
  dropped(letter: DeadLetter): void;
  failed(actor: ActorRef, error: unknown): void;
}

/** All that differs between a real thread and a simulated one, the transport aside. */
export interface Host {
  readonly probe?: Probe;
  schedule(work: Runnable): void;
  /** Milliseconds since 1970. */
  now(): number;
  /** Milliseconds on a clock that never jumps. */
  elapsed(): number;
  random(): number;
  setAlarm(ms: number, ring: () => void): Alarm;
  /** Called for each definition that leaves this thread, before any other `load`s it. */
  share(definition: ActorDefinition): void;
  load(source: Source): ActorDefinition | Promise<ActorDefinition>;
  watchClosely(): void;
}
