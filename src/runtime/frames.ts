import type { Exit } from "./actor.ts";
import type { Chain } from "./asker.ts";
import type { Rank } from "./mailbox.ts";
import type { Elders, Settings } from "./spec.ts";
import type { ErrorNotes } from "./value.ts";
import type { Remains } from "./vitals.ts";

/** How an actor is brought down: after its current message, keeping its mail; or after all of it, for good. */
export type Halt = "restart" | "final";

type Letter = [to: number, toName: string, name: string, payload: unknown, rank: Rank];
export type TellFrame = [kind: "tell", ...Letter, sender: number];
export type AskFrame = [kind: "ask" | "send", ...Letter, request: number, chain?: Chain];
export type PlaceFrame = [
  kind: "place",
  id: number,
  name: string,
  module: string,
  definition: string,
  argument: unknown,
  elders: Elders | undefined,
  settings?: Settings,
];

/** Everything that one kernel says to another. Tuples, because field names would be cloned with every message. */
export type Frame =
  | TellFrame
  | AskFrame
  | [kind: "reply", request: number, value: unknown]
  | [kind: "refuse", request: number, error: unknown]
  | [kind: "abandon", request: number]
  /** Answered at once, which proves that every earlier frame has arrived. */
  | [kind: "ping", request: number]
  /** Answered once no actor lives on the thread. */
  | [kind: "vacate", request: number]
  | [kind: "bounce", sender: number, error: unknown]
  | [kind: "publish", topic: string, event: unknown, sender: number]
  // From a parent to its child.
  | PlaceFrame
  | [kind: "start", id: number]
  | [kind: "halt", id: number, how: Halt]
  | [kind: "retire", id: number, exit: Exit]
  // From a child to its parent.
  | [kind: "started", id: number]
  | [kind: "exited", id: number, exit: Exit]
  // To the thread of an actor's parent, which knows whether it will come back.
  | [kind: "dismiss", id: number]
  | [kind: "watch", id: number, request: number];

/** An ordered, one-way line to another thread. */
export interface Link {
  /** The errors among the frames that are yet to go. */
  readonly notes: ErrorNotes;
  post(frame: Frame): void;
  /** Sets the receiver of the frames that come the other way. */
  open(receive: (frame: Frame) => void): void;
  /** Hands over what has already arrived, then drops the line. */
  close(): void;
}

export interface Death extends Remains {
  readonly thread: number;
  /** Grows from one death in a system to the next. */
  readonly ordinal: number;
  /** Completes "Thread 2 died: …". */
  readonly how: string;
  readonly cause?: unknown;
  /** Even close watch named nobody. Charging everyone keeps the thread from dying for ever. */
  readonly chargeAll: boolean;
}
