import type { Link } from "./frames.ts";
import type { Host } from "./host.ts";
import { Peer } from "./peer.ts";
import { Registry } from "./registry.ts";
import { Requests } from "./requests.ts";
import { Router } from "./router.ts";
import { Timers } from "./timers.ts";
import { Topics } from "./topics.ts";
import type { Vitals } from "./vitals.ts";

export interface Layout {
  readonly thread: number;
  /** Threads 1 to this one take what is placed in the `"pool"`. */
  readonly poolSize: number;
  /** Every thread's vitals, the host's first. */
  readonly everyone: readonly Vitals[];
}

/** The parts that make up one thread of a system, and its lines to the others. */
export class Kernel {
  readonly host: Host;
  readonly thread: number;
  readonly everyone: readonly Vitals[];
  readonly vitals: Vitals;
  readonly timers: Timers;
  readonly requests: Requests;
  readonly registry: Registry;
  readonly router = new Router(this);
  readonly topics = new Topics(this);
  readonly peers: (Peer | undefined)[];

  constructor(host: Host, { thread, poolSize, everyone }: Layout) {
    this.host = host;
    this.thread = thread;
    this.everyone = everyone;
    this.vitals = everyone[thread] as Vitals;
    this.peers = everyone.map(() => undefined);
    this.timers = new Timers(host);
    this.requests = new Requests(this.timers, host.probe);
    this.registry = new Registry(this, poolSize);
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

  /** Makes the same call to every other thread, and says whether they all lived to answer. */
  async callAll(kind: "ping" | "vacate"): Promise<boolean> {
    const answers = await Promise.all(this.peers.flatMap((peer) => (peer ? [peer.confirm(kind)] : [])));
    return answers.every(Boolean);
  }
}
