import type { ActorDefinition } from "../actor.ts";
import type { Cell } from "../cell.ts";
import { label } from "../faults.ts";
import type { Frame, Link } from "../frames.ts";
import type { Alarm, Host, Runnable, Turn } from "../host.ts";
import { Kernel } from "../kernel.ts";
import { Queue } from "../queue.ts";
import type { Source } from "../spec.ts";
import { countThreads, statsOf, type ThreadStats, type Workers } from "../system.ts";
import { survive } from "../thread-death.ts";
import { Vitals } from "../vitals.ts";
import type { Random } from "./random.ts";

/** Virtual time starts at midnight on 1 January 2030, UTC. */
const EPOCH = 1_893_456_000_000;
const ONE_MESSAGE: Turn = { more: () => false };

/** Something that could happen next: an actor's turn, or a frame's arrival. */
export interface Move {
  describe(): string;
  make(): void;
}

class VirtualAlarm implements Alarm {
  holds = true;
  readonly at: number;
  readonly ring: () => void;
  readonly #owner: VirtualThread;

  constructor(owner: VirtualThread, at: number, ring: () => void) {
    this.#owner = owner;
    this.at = at;
    this.ring = ring;
  }

  ref(): void {
    this.holds = true;
  }

  unref(): void {
    this.holds = false;
  }

  close(): void {
    if (this.#owner.alarm === this) this.#owner.alarm = undefined;
  }
}

class VirtualThread implements Host {
  alive = true;
  alarm: VirtualAlarm | undefined;
  readonly kernel: Kernel;
  readonly links = new Map<number, VirtualLink>();
  readonly #world: World;

  constructor(world: World, thread: number) {
    this.#world = world;
    this.kernel = new Kernel(this, { thread, poolSize: world.poolSize, everyone: world.vitals() });
  }

  schedule(work: Runnable): void {
    const cell = work as Cell;
    this.#world.offer(this, {
      describe: () => `${label(cell.spec.ref)} ${cell.upNext}`,
      make: () => work.run(ONE_MESSAGE),
    });
  }

  now(): number {
    return EPOCH + Math.floor(this.#world.time);
  }

  elapsed(): number {
    return this.#world.time;
  }

  random(): number {
    return this.#world.random();
  }

  setAlarm(ms: number, ring: () => void): Alarm {
    return (this.alarm = new VirtualAlarm(this, this.#world.time + Math.max(ms, 0), ring));
  }

  share(definition: ActorDefinition): void {
    this.#world.definitions.set(`${definition.module} ${definition.name}`, definition);
  }

  load({ module, name }: Source): ActorDefinition {
    return this.#world.definitions.get(`${module} ${name}`) as ActorDefinition;
  }

  watchClosely(): void {}
}

/** One end of a line between two virtual threads. Frames keep their order, and each arrival is a move. */
class VirtualLink implements Link, Move {
  other!: VirtualLink;
  readonly #world: World;
  readonly #owner: VirtualThread;
  readonly #inbox = new Queue<Frame | (() => void)>();
  #receive: ((frame: Frame) => void) | undefined;
  #closed = false;

  constructor(world: World, owner: VirtualThread) {
    this.#world = world;
    this.#owner = owner;
  }

  /** Frames are copied when they are made and never cloned, so their errors need no notes. */
  get notes(): [] {
    return [];
  }

  open(receive: (frame: Frame) => void): void {
    this.#receive = receive;
    if (this.#inbox.size > 0) this.#world.offer(this.#owner, this);
  }

  post(frame: Frame | (() => void)): void {
    const { other } = this;
    if (!this.#owner.alive || other.#closed) return;
    other.#inbox.push(frame);
    if (other.#inbox.size === 1 && other.#receive) this.#world.offer(other.#owner, other);
  }

  close(): void {
    this.#closed = true;
    while (this.#inbox.size > 0) this.make();
  }

  describe(): string {
    const frame = this.#inbox.peek();
    const what = Array.isArray(frame) ? frame[0] : "notice";
    return `thread ${this.other.#owner.kernel.thread} -> ${this.#owner.kernel.thread} ${what}`;
  }

  make(): void {
    const frame = this.#inbox.shift();
    if (this.#inbox.size > 0 && !this.#closed) this.#world.offer(this.#owner, this);
    if (typeof frame === "function") frame();
    else if (frame) this.#receive?.(frame);
  }
}

/** Several kernels on one real thread, with virtual time. Nothing happens until a move is made. */
export class World implements Workers {
  readonly simulated = true;
  time = 0;
  readonly random: Random;
  readonly poolSize: number;
  readonly definitions = new Map<string, ActorDefinition>();
  /** Each thread has its own view of the shared memory, which it loses when it dies. */
  readonly vitals: () => Vitals[];
  readonly #threads: VirtualThread[];
  #moves: { readonly owner: VirtualThread; readonly move: Move }[] = [];

  constructor(random: Random, poolSize: number, reservedThreads?: number) {
    const count = countThreads(poolSize, reservedThreads);
    this.random = random;
    this.poolSize = poolSize;
    const memory = new ArrayBuffer(Vitals.bytesFor(count));
    this.vitals = () => Vitals.all(memory, count);
    this.#threads = Array.from({ length: count }, (_, thread) => new VirtualThread(this, thread));
    this.#threads.forEach((a, index) => {
      for (const b of this.#threads.slice(0, index)) b.kernel.connect(index, this.#join(a, b));
    });
  }

  get kernels(): Kernel[] {
    return this.#threads.map(({ kernel }) => kernel);
  }

  get choices(): number {
    return this.#moves.length;
  }

  offer(owner: VirtualThread, move: Move): void {
    if (owner.alive) this.#moves.push({ owner, move });
  }

  take(choice: number): Move {
    const moves = this.#moves;
    const { move } = moves[choice] as (typeof moves)[number];
    moves[choice] = moves.at(-1) as (typeof moves)[number];
    moves.pop();
    return move;
  }

  /** The move that lets time pass to the next deadline, if anything waits for one. */
  nextDeadline(): Move | undefined {
    const alarms = this.#threads.flatMap(({ alarm }) => (alarm?.holds ? [alarm] : []));
    const [first] = alarms.sort((a, b) => a.at - b.at);
    if (!first) return undefined;
    const make = () => {
      this.time = Math.max(this.time, first.at);
      first.close();
      first.ring();
    };
    return { describe: () => `clock ${first.at} ms`, make };
  }

  async stats(thread: number): Promise<ThreadStats> {
    return statsOf(this.kernels[thread] as Kernel);
  }

  kill(thread: number): void {
    const dead = this.#threads[thread] as VirtualThread;
    const remains = { ...dead.kernel.vitals.remains(), actor: 0, request: 0 };
    const ordinal = (this.kernels[0] as Kernel).nextId();
    const death = { ...remains, thread, ordinal, how: "it was killed on request.", chargeAll: false };
    dead.alive = false;
    for (const { life } of dead.kernel.registry.cells.values()) if (life) life.ended = true;
    this.#moves = this.#moves.filter(({ owner }) => owner !== dead);
    dead.kernel.vitals.renew(ordinal);
    // Its promises cannot be killed, and may yet run.
    dead.kernel.vitals.detach();

    const fresh = (this.#threads[thread] = new VirtualThread(this, thread));
    const [host, ...workers] = this.#threads as [VirtualThread, ...VirtualThread[]];
    for (const worker of workers) {
      if (worker === fresh) continue;
      const link = this.#join(fresh, worker);
      host.links.get(worker.kernel.thread)?.post(() => survive(worker.kernel, death, link));
    }
    survive(host.kernel, death, this.#join(fresh, host));
  }

  async close(): Promise<void> {}

  /** Connects `a` to `b`, and gives back the end that `b` is to connect with. */
  #join(a: VirtualThread, b: VirtualThread): VirtualLink {
    const [fromA, fromB] = [new VirtualLink(this, a), new VirtualLink(this, b)];
    [fromA.other, fromB.other] = [fromB, fromA];
    a.links.set(b.kernel.thread, fromA);
    b.links.set(a.kernel.thread, fromB);
    a.kernel.connect(b.kernel.thread, fromA);
    return fromB;
  }
}
