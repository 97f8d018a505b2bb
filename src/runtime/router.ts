import { PRIORITIES } from "../protocol/priority.ts";
import type { ActorRef, SendOptions } from "./actor.ts";
import type { Asker } from "./asker.ts";
import { cancelled, undelivered } from "./faults.ts";
import type { Kernel } from "./kernel.ts";
import { Life } from "./life.ts";
import { HOST_CODE, NORMAL, type Rank, URGENT } from "./mailbox.ts";
import type { Request } from "./requests.ts";
import { onAbort, Scope } from "./scope.ts";
import { badOption } from "./spec.ts";
import { type DeadLetter, deadLetters } from "./topic.ts";
import { copy } from "./value.ts";

export const DEFAULT_TIMEOUT_MS = 30_000;

/** Takes every message from its sender to a mailbox or another thread, and accounts for those that reach neither. */
export class Router {
  /** Where a tell of the host's own that went astray is reported. */
  onBounce: (error: unknown) => void = () => {};
  readonly #kernel: Kernel;
  /** Mail that may have overtaken its actor's birth. */
  readonly #early = new Map<number, (() => void)[]>();

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  tell(to: ActorRef, name: string, payload: unknown, options: SendOptions | undefined, sender: number): void {
    const rank = options ? rankOf(options) : NORMAL;
    const peer = this.#kernel.peers[to.thread];
    if (peer) peer.tell(to, name, peer.pack(payload), rank, sender);
    else this.deliver(to, name, copy(payload), sender, rank);
  }

  /** The `owner` is an unfinished handler, whose chain the ask extends, or a task, with which it ends. */
  request(
    kind: "ask" | "send",
    to: ActorRef,
    name: string,
    payload: unknown,
    options: SendOptions | undefined,
    asker: number,
    owner?: Life | Scope,
  ): Promise<never> {
    try {
      options?.signal?.throwIfAborted();
      if (owner instanceof Scope && owner.closed) throw cancelled();
      const rank = options ? rankOf(options) : NORMAL;
      const timeoutMs = options?.timeoutMs ?? DEFAULT_TIMEOUT_MS;
      if (!(timeoutMs >= 0)) throw badOption("timeoutMs", timeoutMs, "0 or more");
      const peer = this.#kernel.peers[to.thread];
      const packed = peer ? peer.pack(payload) : copy(payload);

      const id = this.#kernel.nextId();
      const chain =
        owner instanceof Life
          ? [...(owner.serving?.chain ?? []), { actor: owner.cell.spec.ref, request: id }]
          : undefined;
      const request = this.#kernel.requests.open(id, kind, peer, chain);
      if (timeoutMs < Infinity) this.#kernel.requests.limit(request, { to, name, timeoutMs });
      if (owner || options?.signal) bind(request, owner, options?.signal);

      if (peer) peer.request(to, name, packed, rank, request);
      else this.deliver(to, name, packed, request, rank);
      return (this.#kernel.host.probe?.asked(request, asker, to, name) ?? request.promise) as Promise<never>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  deliver(to: ActorRef, name: string, payload: unknown, origin: Asker | number, rank: Rank): void {
    const cell = this.#kernel.registry.cells.get(to.id);
    if (cell) cell.accept(name, payload, origin, rank);
    else this.#hold(to, name, payload, origin, rank);
  }

  /** Mail for no cell is dead, unless a parent on another thread has yet to be heard from. */
  #hold(to: ActorRef, name: string, payload: unknown, origin: Asker | number, rank: Rank): void {
    if (typeof to.id !== "number")
      throw badOption("The receiver", `"${to.name}" itself`, "a reference that spawn gave");
    const kernel = this.#kernel;
    const parent = kernel.peers[kernel.threadOf(to.id)];
    if (!parent) return this.reject(to, name, payload, origin, "actor_stopped");
    const retry = () => {
      const cell = kernel.registry.cells.get(to.id);
      if (cell) cell.accept(name, payload, origin, rank);
      else this.reject(to, name, payload, origin, "actor_stopped");
    };
    kernel.vitals.countQueued(1);
    if (this.#early.get(to.id)?.push(retry)) return;
    this.#early.set(to.id, [retry]);
    void parent.confirm("ping").then(() => this.release(to.id));
  }

  /** Delivers what was held for an actor, or gives it up for dead. */
  release(id: number): void {
    const held = this.#early.get(id);
    if (!held) return;
    this.#early.delete(id);
    this.#kernel.vitals.countQueued(-held.length);
    for (const retry of held) retry();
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
    if (typeof origin !== "number")
      origin.reject(undelivered(letter, this.#kernel.registry.epitaphs.get(to.id)));
    else if (this.#kernel.topics.isHeard(deadLetters.name))
      this.#kernel.topics.publish(deadLetters.name, letter, HOST_CODE);
    else if (reason !== "actor_stopped") this.bounce(origin, undelivered(letter));
    else this.#kernel.host.probe?.dropped(letter);
  }

  /** Fails the sender of a tell that was lost unheard. */
  bounce(sender: number, error: unknown): void {
    const peer = this.#kernel.peers[sender % this.#kernel.everyone.length];
    if (peer) return peer.post(["bounce", sender, peer.packThrown(error)]);
    if (sender === HOST_CODE) return this.onBounce(error);
    const life = this.#kernel.registry.cells.get(Math.floor(sender / this.#kernel.everyone.length))?.life;
    life?.post(() => life.cell.fail(life, error), undefined, URGENT);
  }

  /** An actor's id joined with the thread that it runs on, so that a bounce finds the way back. */
  senderId(actor: number): number {
    return actor * this.#kernel.everyone.length + this.#kernel.thread;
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
  if (owner instanceof Life) owner.hold(request);
  else request.tie = owner?.add(() => request.cancel());
  if (signal) request.unlisten = onAbort(signal, () => request.giveUp(signal.reason));
}
