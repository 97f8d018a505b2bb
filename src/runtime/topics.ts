import type { Cancel } from "./actor.ts";
import type { Cell } from "./cell.ts";
import type { Kernel } from "./kernel.ts";
import { HOST_CODE } from "./mailbox.ts";
import { deadLetters, lifecycle, type LifecycleEvent } from "./topic.ts";
import { copy, copyThrown } from "./value.ts";
import { TOPIC_BUCKETS } from "./vitals.ts";

export interface Subscriber {
  /** Absent for the host's own listeners. */
  readonly cell?: Cell;
  hear(event: unknown): void;
}

const BUILT_IN = [deadLetters.name, lifecycle.name];

/**
 * A thread's subscribers. Their counts stand in shared memory, so an event goes only to threads that may want it,
 * and a subscription holds everywhere from the moment that it is made.
 */
export class Topics {
  readonly #kernel: Kernel;
  readonly #subscribers = new Map<string, Set<Subscriber>>();

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
  }

  subscribe(topic: string, subscriber: Subscriber): Cancel {
    const subscribers = this.#subscribers.get(topic) ?? new Set();
    this.#subscribers.set(topic, subscribers.add(subscriber));
    this.#kernel.vitals.countListeners(bucketOf(topic), 1);
    return () => {
      if (!subscribers.delete(subscriber)) return;
      if (subscribers.size === 0) this.#subscribers.delete(topic);
      this.#kernel.vitals.countListeners(bucketOf(topic), -1);
    };
  }

  /** Exact for the built-in topics, which share their buckets with none. */
  isHeard(topic: string): boolean {
    const bucket = bucketOf(topic);
    return this.#kernel.everyone.some((vitals) => vitals.listens(bucket));
  }

  publish(topic: string, event: unknown, sender: number): void {
    // Copied even for nobody, so that a bad event fails the same way whoever listens.
    const own = copy(event);
    const bucket = bucketOf(topic);
    for (const peer of this.#kernel.peers) {
      if (peer && this.#kernel.everyone[peer.thread]?.listens(bucket))
        peer.post(["publish", topic, peer.pack(own), sender]);
    }
    this.deliver(topic, own, sender);
  }

  /** Publishes an event of the kernel's own, whose `error` may be anything that was thrown. */
  announce(event: LifecycleEvent): void {
    if (!this.isHeard(lifecycle.name)) return;
    const sendable = "error" in event ? { ...event, error: copyThrown(event.error) } : event;
    this.publish(lifecycle.name, sendable, HOST_CODE);
  }

  deliver(topic: string, event: unknown, sender: number): void {
    for (const subscriber of this.#subscribers.get(topic) ?? []) {
      const { cell } = subscriber;
      if (cell?.isFull && !BUILT_IN.includes(topic))
        this.#kernel.router.reject(cell.spec.ref, topic, event, sender, "mailbox_full");
      else subscriber.hear(copy(event));
    }
  }
}

function bucketOf(topic: string): number {
  const builtIn = BUILT_IN.indexOf(topic);
  if (builtIn >= 0) return builtIn;
  let hash = 0;
  for (let index = 0; index < topic.length; index++) hash = (hash * 31 + topic.charCodeAt(index)) >>> 0;
  return BUILT_IN.length + (hash % (TOPIC_BUCKETS - BUILT_IN.length));
}
