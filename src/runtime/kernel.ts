import { TroupeError } from "../protocol/errors.ts";
import { PRIORITIES } from "../protocol/priority.ts";
import type { ActorDefinition, ActorRef, Cancel, Exit, SendOptions, SpawnOptions } from "./actor.ts";
import type { Asker } from "./asker.ts";
import { Cell } from "./cell.ts";
import type { Child, Parent } from "./child.ts";
import { cancelled, timedOut, undelivered } from "./faults.ts";
import type { Link } from "./frames.ts";
import type { Host } from "./host.ts";
import { Life } from "./life.ts";
import { NORMAL, type Rank, URGENT } from "./mailbox.ts";
import { Peer } from "./peer.ts";
import { type Request, Requests } from "./requests.ts";
import { onAbort, Scope } from "./scope.ts";
import { badOption, settingsFrom, type Spec } from "./spec.ts";
import { Timers } from "./timers.ts";
import { type DeadLetter, deadLetters, type Topic } from "./topic.ts";
import { Topics } from "./topics.ts";
import { copy, copyThrown } from "./value.ts";
import type { Vitals } from "./vitals.ts";

const DEFAULT_TIMEOUT_MS = 30_000;
/** The sender's id on what the host's own code sends. */
export const HOST_CODE = 0;
/** Failed actors are remembered for a while, so that a late ask still learns the cause. */
const EPITAPHS = 256;

export interface Layout {
  readonly thread: number;
  /** Threads 1 to this one take what is placed in the `"pool"`. */
  readonly poolSize: number;
  /** Every thread's vitals, the host's first. */
  readonly everyone: readonly Vitals[];
}

/** One thread's actors, and the routing of every message to and from them. */
export class Kernel {
  readonly host: Host;
  readonly thread: number;
  readonly everyone: readonly Vitals[];
  readonly vitals: Vitals;
  readonly timers: Timers;
  readonly requests: Requests;
  readonly topics = new Topics(this);
  readonly cells = new Map<number, Cell>();
  readonly peers: (Peer | undefined)[];
  /** Where a tell of the host's own that went astray is reported. */
  onBounce: (error: unknown) => void = () => {};
  readonly #poolSize: number;
  readonly #epitaphs = new Map<number, Exit>();
  /** Mail that may have overtaken its actor's birth. */
  readonly #early = new Map<number, Cancel[]>();
  #placed = 0;

  constructor(host: Host, { thread, poolSize, everyone }: Layout) {
    this.host = host;
    this.thread = thread;
    this.everyone = everyone;
    this.vitals = everyone[thread] as Vitals;
    this.peers = everyone.map(() => undefined);
    this.timers = new Timers(host);
    this.requests = new Requests(this.timers);
    this.#poolSize = poolSize;
  }

  connect(thread: number, link: Link): Peer {
    return (this.peers[thread] = new Peer(this, thread, link));
  }

  /** Ids of actors and asks are unique in the system, and name the thread that made them: for an actor, its parent's. */
  nextId(): number {
    return this.vitals.nextSerial() * this.everyone.length + this.thread;
  }

  threadOf(id: number): number {
    return id % this.everyone.length;
  }

  // Birth and death

  specify(
    definition: ActorDefinition,
    argument: unknown,
    options: SpawnOptions | undefined,
    usual: "local" | "pool",
  ): Spec {
    const thread = this.#choose(definition, options?.placement ?? (definition.module ? usual : "local"));
    const ref = Object.freeze({ id: this.nextId(), thread, name: options?.name ?? definition.name });
    if (thread !== this.thread) this.host.share(definition);
    return { ref, definition, argument: copy(argument), settings: settingsFrom(options) };
  }

  #choose({ name, module }: ActorDefinition, placement: "local" | "pool" | number): number {
    if (placement === "local" || placement === this.thread) return this.thread;
    if (!module) {
      throw new TroupeError(
        "no_module",
        `To run on another thread, "${name}" needs \`module: import.meta.url\` in its definition.`,
      );
    }
    if (placement === "pool")
      return this.#poolSize === 0 ? this.thread : 1 + (this.#placed++ % this.#poolSize);
    if (typeof placement === "number" && placement in this.everyone) return placement;
    throw badOption(
      "placement",
      placement,
      `"local", "pool" or a thread from 0 to ${this.everyone.length - 1}`,
    );
  }

  place(child: Child): void {
    const peer = this.peers[child.spec.ref.thread];
    child.handle = peer ? peer.place(child) : this.house(child.spec, child);
  }

  house(spec: Spec, parent: Parent): Cell {
    const cell = new Cell(this, spec, parent);
    this.cells.set(spec.ref.id, cell);
    if (this.#early.size > 0) this.#release(spec.ref.id);
    return cell;
  }

  forget(cell: Cell, exit: Exit): void {
    this.cells.delete(cell.spec.ref.id);
    this.remember(cell.spec.ref.id, exit);
  }

  remember(id: number, exit: Exit): void {
    if (!("error" in exit)) return;
    this.#epitaphs.set(id, exit);
    if (this.#epitaphs.size > EPITAPHS) this.#epitaphs.delete(this.#epitaphs.keys().next().value as number);
  }

  #child(id: number): Child | undefined {
    const local = this.cells.get(id)?.parent as Child | undefined;
    return local ?? this.peers.find((peer) => peer?.children.has(id))?.children.get(id);
  }

  async stop(ref: ActorRef): Promise<void> {
    const parent = this.peers[this.threadOf(ref.id)];
    const home = this.peers[ref.thread];
    // The stop goes by way of the parent, and must not overtake mail that went direct.
    if (parent && home && home !== parent) await this.#ping(home);
    return new Promise((resolve) => {
      this.watch(ref, () => resolve());
      if (parent) parent.post(["dismiss", ref.id]);
      else this.dismiss(ref.id);
    });
  }

  dismiss(id: number): void {
    const child = this.#child(id);
    child?.supervisor.dismiss(child);
  }

  watch(ref: ActorRef, notify: (exit: Exit) => void): Cancel {
    const peer = this.peers[this.threadOf(ref.id)];
    if (!peer) return this.watchOwn(ref.id, notify);
    const request = this.requests.open(this.nextId(), { kind: "ask", to: undefined, peer, chain: undefined });
    peer.post(["watch", ref.id, request.id]);
    request.promise.then(
      (exit) => notify(exit as Exit),
      (error: unknown) => error === undefined || notify({ reason: "lost", error }),
    );
    return () => request.giveUp(undefined);
  }

  /** Watches an actor whose parent is on this thread. */
  watchOwn(id: number, notify: (exit: Exit) => void): Cancel {
    const child = this.#child(id);
    if (child) (child.watchers ??= new Set()).add(notify);
    else notify(this.#epitaphs.get(id) ?? { reason: "gone" });
    return () => child?.watchers?.delete(notify);
  }

  // Mail

  tell(to: ActorRef, name: string, payload: unknown, options: SendOptions | undefined, sender: number): void {
    const rank = options ? rankOf(options) : NORMAL;
    const peer = this.peers[to.thread];
    if (peer) peer.tell(to, name, peer.pack(payload), rank, sender);
    else this.deliver(to, name, copy(payload), sender, rank);
  }

  /** The `owner` is an unfinished handler, whose chain the ask extends, or a task, with which it ends. */
  request(
    kind: "ask" | "send",
    to: ActorRef,
    name: string,
    payload: unknown,
    options?: SendOptions,
    owner?: Life | Scope,
  ): Promise<never> {
    try {
      options?.signal?.throwIfAborted();
      if (owner instanceof Scope && owner.closed) throw cancelled();
      const rank = options ? rankOf(options) : NORMAL;
      const timeoutMs = options?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
      if (!(timeoutMs >= 0)) throw badOption("timeoutMs", timeoutMs, "0 or more");
      const peer = this.peers[to.thread];
      const packed = peer ? peer.pack(payload) : copy(payload);

      const id = this.nextId();
      const chain =
        owner instanceof Life
          ? [...(owner.serving?.chain ?? []), { actor: owner.cell.spec.ref, request: id }]
          : undefined;
      const request = this.requests.open(id, { kind, to, peer, chain });
      if (timeoutMs < Infinity)
        request.timer = this.timers.after(timeoutMs, () => request.giveUp(timedOut(to, name, timeoutMs)));
      if (owner || options?.signal) bind(request, owner, options?.signal);

      if (peer) peer.request(to, name, packed, rank, request);
      else this.deliver(to, name, packed, request, rank);
      return request.promise as Promise<never>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  deliver(to: ActorRef, name: string, payload: unknown, origin: Asker | number, rank: Rank): void {
    const cell = this.cells.get(to.id);
    if (cell) cell.accept(name, payload, origin, rank);
    else this.#hold(to, name, payload, origin, rank);
  }

  /** Mail for no cell is dead, unless a parent on another thread has yet to be heard from. */
  #hold(to: ActorRef, name: string, payload: unknown, origin: Asker | number, rank: Rank): void {
    const retry = () => {
      const cell = this.cells.get(to.id);
      if (cell) cell.accept(name, payload, origin, rank);
      else this.reject(to, name, payload, origin, "actor_stopped");
    };
    const parent = this.peers[this.threadOf(to.id)];
    if (!parent) return retry();
    if (this.#early.get(to.id)?.push(retry)) return;
    this.#early.set(to.id, [retry]);
    void this.#ping(parent).then(() => this.#release(to.id));
  }

  #release(id: number): void {
    const held = this.#early.get(id) ?? [];
    this.#early.delete(id);
    for (const retry of held) retry();
  }

  /** Resolves once a thread has taken in all that we sent it, and we all that it sent before; or when it dies. */
  #ping(peer: Peer): Promise<unknown> {
    const request = this.requests.open(this.nextId(), { kind: "ask", to: undefined, peer, chain: undefined });
    peer.post(["ping", request.id]);
    return request.promise.catch(() => {});
  }

  hearFromAll(): Promise<unknown> {
    return Promise.all(this.peers.flatMap((peer) => (peer ? [this.#ping(peer)] : [])));
  }

  /** Accounts for a message that no handler will see. */
  reject(
    to: ActorRef,
    message: string,
    payload: unknown,
    origin: Asker | number,
    reason: DeadLetter["reason"],
  ): void {
    const letter = { to, message, payload, reason };
    if (typeof origin !== "number") origin.reject(undelivered(letter, this.#epitaphs.get(to.id)));
    else if (this.topics.isHeard(deadLetters.name)) this.topics.publish(deadLetters.name, letter, HOST_CODE);
    else if (reason !== "actor_stopped") this.bounce(origin, undelivered(letter));
  }

  /** Fails the sender of a tell that was lost unheard. */
  bounce(sender: number, error: unknown): void {
    const peer = this.peers[sender % this.everyone.length];
    if (peer) return peer.post(["bounce", sender, peer.packThrown(error)]);
    if (sender === HOST_CODE) return this.onBounce(error);
    const life = this.cells.get(Math.floor(sender / this.everyone.length))?.life;
    life?.cell.enqueue(() => life.cell.fail(life, error), undefined, life, URGENT);
  }

  /** An actor's id joined with the thread that it runs on, so that a bounce finds the way back. */
  senderId(actor: number): number {
    return actor * this.everyone.length + this.thread;
  }

  /** Publishes an event of the kernel's own, whose `error` may be anything that was thrown. */
  announce<Event extends object>(topic: Topic<Event>, event: Event): void {
    if (!this.topics.isHeard(topic.name)) return;
    this.topics.publish(
      topic.name,
      "error" in event ? { ...event, error: copyThrown(event.error) } : event,
      HOST_CODE,
    );
  }

  sleep(ms: number, scope: Scope | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const timer = this.timers.after(ms, () => {
        scope?.delete(interrupt);
        resolve();
      });
      const interrupt = () => {
        this.timers.cancel(timer);
        reject(cancelled());
      };
      scope?.add(interrupt);
    });
  }
}

function rankOf({ priority }: SendOptions): Rank {
  if (priority === undefined) return NORMAL;
  const rank = PRIORITIES.indexOf(priority);
  if (rank < 0) throw badOption("priority", priority, '"normal", "high" or "urgent"');
  return rank;
}

/** Ties a request to whatever can call it off. */
function bind(request: Request, owner: Life | Scope | undefined, signal: AbortSignal | undefined): void {
  if (owner instanceof Life) {
    request.holder = owner;
    request.holderTurn = owner.turn;
    if (!signal) return;
  }
  const scope = owner instanceof Scope ? owner : undefined;
  const giveUp = () => request.giveUp(signal?.aborted ? signal.reason : cancelled());
  const unlisten = signal && onAbort(signal, giveUp);
  scope?.add(giveUp);
  request.onSettled = () => {
    unlisten?.();
    scope?.delete(giveUp);
  };
}
