import type {
  ActorDefinition,
  ActorRef,
  Cancel,
  Exit,
  Messenger,
  SendOptions,
  SpawnOptions,
} from "./actor.ts";
import { systemClosed } from "./faults.ts";
import type { Kernel } from "./kernel.ts";
import { HOST_CODE } from "./mailbox.ts";
import type { Allowance } from "./restart.ts";
import { Scope } from "./scope.ts";
import type { Site } from "./simulation/mishaps.ts";
import { badOption } from "./spec.ts";
import { Supervisor } from "./supervisor.ts";
import type { Topic } from "./topic.ts";

export interface ThreadStats {
  readonly thread: number;
  readonly actors: number;
  /** Messages waiting in its mailboxes. */
  readonly queued: number;
}

export interface System extends Messenger {
  /** How many threads share what is placed in the `"pool"`. */
  readonly threads: number;
  /** The numbers of the threads that take only what is placed on them. */
  readonly reservedThreads: readonly number[];
  /** Whether time, randomness and threads are a simulation's. */
  readonly simulated: boolean;
  /** Ends an actor for good, once it has handled what it was sent before. */
  stop(ref: ActorRef): Promise<void>;
  /** Resolves when an actor has ended for good. */
  watch(ref: ActorRef): Promise<Exit>;
  stats(): Promise<ThreadStats[]>;
  /** Kills a worker thread as a fault would. It is replaced, and nobody is charged. */
  killThread(thread: number): void;
  /** Stops every actor, newest root first, then the threads. */
  close(): Promise<void>;
}

export interface SystemOptions {
  /** Worker threads; 0 keeps everything on this one. */
  readonly threads?: number;
  /** Further threads, numbered after the pool's, for actors that should have one to themselves. */
  readonly reservedThreads?: number;
  /** The restart allowance of each root. */
  readonly supervision?: Allowance;
}

/** What a simulation offers to code, such as the engine, that stands between actors and the outside world. */
export interface Simulation {
  /** What is to go wrong with the call that is about to be made, if anything. */
  mishap(site: Site): string | undefined;
  /** Says that the tree under a root on the host recovers from lost mail, and from a crash of the process. */
  manage(root: ActorRef): void;
}

export function simulationOf(system: System | undefined): Simulation | undefined {
  return system instanceof ActorSystem ? system.simulation : undefined;
}

/** The threads beside the host, real or simulated. */
export interface Workers {
  readonly simulation?: Simulation;
  stats(thread: number): Promise<ThreadStats>;
  kill(thread: number): void;
  /** The system is closing: no more faults are to be made, and mail may be lost. */
  calm?(): void;
  close(): Promise<void>;
}

export function statsOf({ thread, registry, vitals }: Kernel): ThreadStats {
  return { thread, actors: registry.cells.size, queued: vitals.queued };
}

/** How many threads there are in all, the host included. */
export function countThreads(threads: number, reservedThreads = 0): number {
  for (const [name, count] of Object.entries({ threads, reservedThreads })) {
    if (!Number.isInteger(count) || count < 0 || count > 256)
      throw badOption(name, count, "a whole number from 0 to 256");
  }
  return 1 + threads + reservedThreads;
}

/** The host's own code as a sender, and the parent of the roots. */
export class ActorSystem implements System {
  readonly threads: number;
  readonly reservedThreads: readonly number[];
  readonly simulated: boolean;
  readonly simulation: Simulation | undefined;
  readonly #kernel: Kernel;
  readonly #workers: Workers;
  readonly #roots: Supervisor;
  readonly #sleepers = new Scope();
  #closing: Promise<void> | undefined;
  #closed = false;
  /** A tell of ours that was lost with nobody listening for dead letters. */
  #bounced: { error: unknown } | undefined;

  constructor(kernel: Kernel, workers: Workers, threads: number, allowance: Allowance = {}) {
    this.#kernel = kernel;
    this.#workers = workers;
    this.threads = threads;
    this.reservedThreads = kernel.everyone.map((_, thread) => thread).slice(1 + threads);
    this.simulation = workers.simulation;
    this.simulated = workers.simulation !== undefined;
    this.#roots = new Supervisor(kernel, {
      maxRestarts: allowance.maxRestarts,
      withinMs: allowance.withinMs,
    });
    kernel.router.onBounce = (error) => (this.#bounced ??= { error });
  }

  spawn<H>(definition: ActorDefinition<H>, argument?: unknown, options?: SpawnOptions): ActorRef<H> {
    if (this.#closing) throw systemClosed();
    const spec = this.#kernel.registry.specify(definition, argument, options);
    this.#roots.add(spec, false);
    return spec.ref as ActorRef<H>;
  }

  tell(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): void {
    if (this.#closed) throw systemClosed();
    this.#kernel.router.tell(ref, name, payload, options, HOST_CODE);
    if (this.#bounced) this.#reportBounce();
  }

  ask(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): Promise<never> {
    return this.#closed
      ? Promise.reject(systemClosed())
      : this.#kernel.router.request("ask", ref, name, payload, options, HOST_CODE);
  }

  send(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): Promise<void> {
    return this.#closed
      ? Promise.reject(systemClosed())
      : this.#kernel.router.request("send", ref, name, payload, options, HOST_CODE);
  }

  sleep(ms: number): Promise<void> {
    return this.#kernel.timers.sleep(ms, this.#sleepers);
  }

  stop(ref: ActorRef): Promise<void> {
    return this.#closed ? Promise.resolve() : this.#kernel.registry.stop(ref);
  }

  watch(ref: ActorRef): Promise<Exit> {
    return new Promise((resolve) =>
      this.#closed ? resolve({ reason: "gone" }) : this.#kernel.registry.watch(ref, resolve),
    );
  }

  publish(topic: Topic<unknown>, event: unknown): void {
    if (this.#closed) throw systemClosed();
    this.#kernel.topics.publish(topic.name, event, HOST_CODE);
  }

  subscribe<Event>(topic: Topic<Event>, listener: (event: Event) => unknown): Cancel {
    let active = true;
    // Never on the publisher's stack, which may be in the middle of a restart.
    const hear = (event: unknown) => queueMicrotask(() => active && listener(event as Event));
    const leave = this.#kernel.topics.subscribe(topic.name, { hear });
    return () => {
      active = false;
      leave();
    };
  }

  now(): number {
    return this.#kernel.host.now();
  }

  random(): number {
    return this.#kernel.host.random();
  }

  async stats(): Promise<ThreadStats[]> {
    if (this.#closed) throw systemClosed();
    const workers = this.#kernel.everyone.slice(1).map((_, index) => this.#workers.stats(index + 1));
    return [statsOf(this.#kernel), ...(await Promise.all(workers))];
  }

  killThread(thread: number): void {
    if (!this.#kernel.peers[thread]) throw badOption("thread", thread, "a worker's number");
    this.#workers.kill(thread);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const kernel = this.#kernel;
    this.#workers.calm?.();
    // The stops go by way of parents, and must not overtake mail that went direct.
    await kernel.callAll("ping");
    await new Promise<void>((resolve) => this.#roots.shutDown(resolve));
    // No root waits for the orphans of a dead thread. A thread can get their last mail after it has answered,
    // so it takes two rounds in a row in which no thread dies.
    for (let calm = 0; calm < 2;) {
      await kernel.registry.vacated();
      calm = (await kernel.callAll("vacate")) ? calm + 1 : 0;
    }
    this.#closed = true;
    await this.#workers.close();
    for (const request of kernel.requests.all()) request.reject(systemClosed());
    this.#sleepers.close();
    kernel.timers.clear();
    if (this.#bounced) this.#reportBounce();
  }

  #reportBounce(): never {
    const error = this.#bounced?.error;
    this.#bounced = undefined;
    throw error;
  }
}
