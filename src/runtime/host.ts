import type { ActorDefinition } from "./actor.ts";
import type { Source } from "./spec.ts";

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

/** All that differs between a real thread and a simulated one, the transport aside. */
export interface Host {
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
