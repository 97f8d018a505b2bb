import type { Priority } from "../protocol/priority.ts";
import type { Backoff, Restart, Supervision } from "./restart.ts";
import { badOption, checkSupervision } from "./spec.ts";
import type { Topic } from "./topic.ts";

declare const accepts: unique symbol;
declare const resolves: unique symbol;

/** An actor's address: plain data that may travel in a message, and stays good across restarts. */
export interface ActorRef<Handlers = unknown> {
  readonly id: number;
  /** 0 is the host; workers count from 1. */
  readonly thread: number;
  readonly name: string;
  readonly [accepts]?: Handlers;
}

/** A reply that a task will give, while the actor goes on to its next message. */
export interface Later<Value> {
  readonly [resolves]: Value;
}

type Reply<Handler> = Handler extends (payload: never) => infer Result ? Settled<Awaited<Result>> : never;
type Settled<Result> = Result extends Later<infer Value> ? Value : Result;
type Rest<Handler> = Handler extends (...parameters: infer Parameters) => unknown
  ? undefined extends Parameters[0]
    ? [payload?: Parameters[0], options?: SendOptions]
    : [payload: Parameters[0], options?: SendOptions]
  : never;

export interface SendOptions {
  readonly priority?: Priority;
  /** For `ask` and `send`. By default 30 s; `Infinity` waits for good. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

export interface SpawnOptions {
  /** By default `"pool"` for a root with a `module`, otherwise `"local"`. */
  readonly placement?: "local" | "pool" | number;
  /** By default `"transient"`. */
  readonly restart?: Restart;
  /** By default a restart comes at once. */
  readonly backoff?: Backoff;
  /** By default 2^20 messages. */
  readonly mailboxLimit?: number;
  /** How long a stop may take before the actor is killed. By default 5 s. */
  readonly shutdownMs?: number;
  /** Names the actor in errors and traces. By default the definition's name. */
  readonly name?: string;
}

/** Why an actor ended. */
export type Exit =
  /** It stopped itself; it was stopped; it outstayed its `shutdownMs`; it had ended before it was watched. */
  | { readonly reason: "normal" | "shutdown" | "killed" | "gone" }
  /** It threw, or brought its thread down; its thread died through no known fault of its own. */
  | { readonly reason: "failed" | "lost"; readonly error: unknown };

export type Cancel = () => void;

/** The calls that wait. A task has its own, which end with it. */
export interface Waiter {
  /** Resolves with the handler's result. Rejects on its failure, a full mailbox, a cycle or the timeout. */
  ask<H, Name extends keyof H & string>(
    ref: ActorRef<H>,
    name: Name,
    ...rest: Rest<H[Name]>
  ): Promise<Reply<H[Name]>>;
  /** Resolves once the message is in the mailbox, waiting for room if it must. */
  send<H, Name extends keyof H & string>(ref: ActorRef<H>, name: Name, ...rest: Rest<H[Name]>): Promise<void>;
  sleep(ms: number): Promise<void>;
}

/** What the host and actors can both do. */
export interface Messenger extends Waiter {
  spawn<H, Argument>(
    definition: ActorDefinition<H, Argument>,
    ...rest: undefined extends Argument
      ? [argument?: NoInfer<Argument>, options?: SpawnOptions]
      : [argument: NoInfer<Argument>, options?: SpawnOptions]
  ): ActorRef<H>;
  tell<H, Name extends keyof H & string>(ref: ActorRef<H>, name: Name, ...rest: Rest<H[Name]>): void;
  publish<Event>(topic: Topic<Event>, event: NoInfer<Event>): void;
  subscribe<Event>(topic: Topic<Event>, listener: (event: Event) => unknown): Cancel;
  /** Milliseconds since 1970; virtual in a simulation. */
  now(): number;
  /** From 0 up to 1; seeded in a simulation. */
  random(): number;
}

export interface Task extends Waiter {
  /** Aborts when the task is cancelled or its actor ends. */
  readonly signal: AbortSignal;
}

/** An actor's view of the world. Every callback here runs as a message: one at a time, never after a restart. */
export interface Context<Self = unknown> extends Messenger {
  readonly self: ActorRef<Self>;
  /** Aborts when this incarnation ends. */
  readonly signal: AbortSignal;
  /** Ends this actor after the current message. */
  stop(): void;
  /** Ends another for good, once it has handled what it was sent before. */
  stop(ref: ActorRef): Promise<void>;
  /** Hears when an actor ends for good. With no listener, that end fails the watcher too. */
  watch(ref: ActorRef, listener?: (exit: Exit) => unknown): Cancel;
  after(ms: number, callback: () => unknown): Cancel;
  every(ms: number, callback: () => unknown): Cancel;
  /** Runs slow work beside the mailbox. With no `onFailure`, its failure is the actor's. */
  task<Value>(
    work: (task: Task) => Promise<Value>,
    onResult?: (value: Value) => unknown,
    onFailure?: (error: unknown) => unknown,
  ): Cancel;
  /** Return this from a handler to answer from a task, which is cancelled if the asker gives up. */
  later<Value>(work: (task: Task) => Promise<Value>): Later<Value>;
  /** Cleans up on a stop or a crash, after the children have stopped. The last one added runs first. */
  onStop(hook: () => unknown): void;
}

export interface ActorDefinition<Handlers = unknown, Argument = never> {
  readonly name: string;
  /** The `import.meta.url` of a module that exports this definition. Needed to run on another thread. */
  readonly module?: string;
  /** How its children are restarted. */
  readonly supervision?: Supervision;
  /** Traces its thread's promises from the start, so that a fault after an `await` is pinned on its cause at once. */
  readonly closeWatch?: boolean;
  /** Runs at every start and restart, and returns the handlers. */
  readonly setup: (ctx: Context<never>, argument: Argument) => Handlers | Promise<Handlers>;
}

export function defineActor<
  Handlers extends Self & { [Name in keyof Handlers]: (payload: never) => unknown },
  Argument = undefined,
  Self = unknown,
>(
  definition: Omit<ActorDefinition, "setup"> & {
    readonly setup: (ctx: Context<Self>, argument: Argument) => Handlers | Promise<Handlers>;
  },
): ActorDefinition<Handlers, Argument> {
  const { name, setup, module = "", supervision } = definition;
  if (typeof name !== "string" || name === "") throw badOption("An actor's name", name, "some text");
  if (typeof setup !== "function") throw badOption(`The setup of "${name}"`, setup, "a function");
  if (typeof module !== "string") throw badOption(`The module of "${name}"`, typeof module, "a string");
  checkSupervision(supervision);
  return definition;
}
