import { TroupeError } from "../../protocol/errors.ts";
import type { ActorDefinition, ActorRef } from "../actor.ts";
import type { Cell } from "../cell.ts";
import type { Kernel } from "../kernel.ts";
import { countThreads, type Simulation, statsOf, type ThreadStats, type Workers } from "../system.ts";
import { survive } from "../thread-death.ts";
import { Vitals } from "../vitals.ts";
import { Agenda } from "./agenda.ts";
import { Cast } from "./cast.ts";
import type { Random } from "../random.ts";
import { VirtualLink, VirtualThread } from "./virtual-thread.ts";
import { Witness } from "./witness.ts";

export interface WorldOptions {
  readonly random: Random;
  readonly threads: number;
  readonly reservedThreads: number | undefined;
  readonly mishap: Simulation["mishap"];
}

/** Several kernels on one real thread, with virtual time. Nothing happens until a move is made. */
export class World implements Workers {
  time = 0;
  /** Set when the scenario has returned or begun to close its system. No fault strikes after that. */
  isCalm = false;
  readonly agenda = new Agenda();
  readonly cast = new Cast();
  readonly witness: Witness = new Witness(this);
  readonly definitions = new Map<string, ActorDefinition>();
  readonly random: Random;
  readonly poolSize: number;
  readonly simulation: Simulation;
  /** Each thread has its own view of the shared memory, which it loses when it dies. */
  readonly vitals: () => Vitals[];
  readonly kernels: Kernel[];
  readonly #threads: VirtualThread[];
  readonly #selfManaged = new Set<number>();

  constructor({ random, threads, reservedThreads, mishap }: WorldOptions) {
    const count = countThreads(threads, reservedThreads);
    this.random = random;
    this.poolSize = threads;
    this.simulation = { mishap, manage: (root: ActorRef) => this.#selfManaged.add(root.id) };
    const memory = new ArrayBuffer(Vitals.bytesFor(count));
    this.vitals = () => Vitals.all(memory, count);
    this.#threads = Array.from({ length: count }, (_, thread) => new VirtualThread(this, thread));
    this.kernels = this.#threads.map(({ kernel }) => kernel);
    this.#threads.forEach((a, index) => {
      for (const b of this.#threads.slice(0, index)) b.kernel.connect(index, this.#join(a, b));
    });
  }

  get nextDeadline(): number {
    let soonest = Infinity;
    for (const { deadline } of this.#threads) soonest = Math.min(soonest, deadline);
    return soonest;
  }

  get hasEngine(): boolean {
    return this.#selfManaged.size > 0;
  }

  offerAlarms(): void {
    for (const thread of this.#threads) thread.offerAlarm();
  }

  /** Whether an actor is in a tree that recovers lost mail itself. */
  isSelfManaged(id: number): boolean {
    const spec = this.cast.withId(id).cell?.spec;
    return this.#selfManaged.has(spec?.elders?.[0] ?? id);
  }

  /** The living actors that a crash may strike. The host's side of a self-managed tree falls only with the process. */
  victims(): Cell[] {
    const cells = this.kernels.flatMap(({ registry }) => registry.cells.values());
    return cells.filter(
      (cell) => cell.life && !cell.life.closing && !(cell.kernel.thread === 0 && this.isSelfManaged(cell.id)),
    );
  }

  crash({ life }: Cell): void {
    this.witness.excusesLoss = true;
    life?.cell.fail(life, new TroupeError("injected_crash", "The simulation crashed this actor."));
  }

  /** Every thread dies, and a self-managed tree loses all but its root, which stands for the next process. */
  crashProcess(): void {
    const error = new TroupeError("thread_died", "The simulation crashed the process.", { blame: "other" });
    for (let thread = 1; thread < this.#threads.length; thread++) this.kill(thread);
    for (const cell of (this.kernels[0] as Kernel).registry.cells.values()) {
      if (!cell.life || !this.isSelfManaged(cell.id) || this.#selfManaged.has(cell.id)) continue;
      cell.end(cell.life, { reason: "lost", error });
    }
  }

  async stats(thread: number): Promise<ThreadStats> {
    return statsOf(this.kernels[thread] as Kernel);
  }

  kill(thread: number): void {
    const dead = this.#threads[thread] as VirtualThread;
    const remains = { ...dead.kernel.vitals.remains(), actor: 0, request: 0 };
    const ordinal = (this.kernels[0] as Kernel).nextId();
    const death = { ...remains, thread, ordinal, how: "it was killed on request.", chargeAll: false };
    this.witness.excusesLoss = true;
    this.#silence(dead);
    dead.kernel.vitals.renew(ordinal);
    // Its promises cannot be killed, and may yet run.
    dead.kernel.vitals.detach();

    const fresh = (this.#threads[thread] = new VirtualThread(this, thread));
    this.kernels[thread] = fresh.kernel;
    const [host, ...workers] = this.#threads as [VirtualThread, ...VirtualThread[]];
    for (const worker of workers) {
      if (worker === fresh) continue;
      const link = this.#join(fresh, worker);
      host.links.get(worker.kernel.thread)?.inLine(() => survive(worker.kernel, death, link));
    }
    survive(host.kernel, death, this.#join(fresh, host));
  }

  calm(): void {
    this.isCalm = true;
    this.witness.excusesLoss = true;
  }

  async close(): Promise<void> {}

  #silence(dead: VirtualThread): void {
    dead.alive = false;
    this.agenda.close(dead.alarms);
    for (const { arrivals } of dead.links.values()) this.agenda.close(arrivals);
    for (const { cell, turns, replies } of this.cast.all) {
      if (cell?.kernel !== dead.kernel) continue;
      if (cell.life) cell.life.ended = true;
      this.agenda.close(turns);
      this.agenda.close(replies);
    }
  }

  /** Connects `a` to `b`, and gives back the end that `b` is to connect with. */
  #join(a: VirtualThread, b: VirtualThread): VirtualLink {
    const [atA, atB] = [new VirtualLink(this, a, b.kernel.thread), new VirtualLink(this, b, a.kernel.thread)];
    [atA.other, atB.other] = [atB, atA];
    a.links.set(b.kernel.thread, atA);
    b.links.set(a.kernel.thread, atB);
    a.kernel.connect(b.kernel.thread, atA);
    return atB;
  }
}
