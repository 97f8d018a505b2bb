import type { ActorRef } from "./actor.ts";

declare const carries: unique symbol;

/** A named stream of events, the same on every thread. */
export interface Topic<Event> {
  readonly name: string;
  readonly [carries]?: Event;
}

export function defineTopic<Event>(name: string): Topic<Event> {
  return Object.freeze({ name });
}

/** A told message that no handler will see. */
export interface DeadLetter {
  readonly to: ActorRef;
  /** The handler's name, or the topic's. */
  readonly message: string;
  readonly payload: unknown;
  readonly reason: "actor_stopped" | "mailbox_full" | "unknown_message";
}

export type LifecycleEvent =
  | { readonly type: "actor_failed"; readonly actor: ActorRef; readonly error: unknown }
  | { readonly type: "actor_restarting"; readonly actor: ActorRef; readonly delay_ms: number }
  | { readonly type: "thread_died"; readonly thread: number; readonly error: unknown }
  | { readonly type: "mail_lost"; readonly thread: number; readonly count: number };

export const deadLetters = defineTopic<DeadLetter>("troupe:dead-letters");
export const lifecycle = defineTopic<LifecycleEvent>("troupe:lifecycle");
