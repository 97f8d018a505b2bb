import type { ActorDefinition } from "../actor.ts";
import type { Cell } from "../cell.ts";
import type { Frame, Link } from "../frames.ts";
import type { Alarm, Host, Probe, Runnable, Turn } from "../host.ts";
import { Kernel } from "../kernel.ts";
import type { Source } from "../spec.ts";
import { type Move, Track } from "./agenda.ts";
import type { World } from "./world.ts";

/** Virtual time starts at midnight on 1 January 2030, UTC. */
const EPOCH = 1_893_456_000_000;
const ONE_MESSAGE: Turn = { more: () => false };
const housekeeping = () => undefined;

class VirtualAlarm implements Alarm {
  /** Whether anything waits for it. */
  holds = true;
  state: "set" | "due" | "over" = "set";
  readonly at: number;
  readonly ring: () => void;

  constructor(at: number, ring: () => void) {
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
    this.state = "over";
  }
}

/** The host of one kernel in a simulation. Whatever a real thread would do next, it only offers. */
export class VirtualThread implements Host {
  alive = true;
  readonly probe: Probe;
  readonly kernel: Kernel;
  readonly links = new Map<number, VirtualLink>();
  readonly alarms: Track;
  readonly #world: World;
  #alarm: VirtualAlarm | undefined;

  constructor(world: World, thread: number) {
    this.#world = world;
    this.probe = world.witness;
    this.alarms = new Track("alarm", `alarm@${thread}`);
    this.kernel = new Kernel(this, { thread, poolSize: world.poolSize, everyone: world.vitals() });
  }

  /** When its next timer is due, or Infinity. */
  get deadline(): number {
    return this.#alarm?.holds && this.#alarm.state === "set" ? this.#alarm.at : Infinity;
  }

  offerAlarm(): void {
    const alarm = this.#alarm;
    if (!alarm || this.deadline > this.#world.time) return;
    alarm.state = "due";
    const make = () => {
      if (alarm.state === "over") return;
      alarm.close();
      alarm.ring();
    };
    this.#world.agenda.offer(this.alarms, { describe: housekeeping, make });
  }

  schedule(work: Runnable): void {
    const { agenda, cast, witness } = this.#world;
    const cell = work as Cell;
    if (this.alive)
      agenda.offer(cast.playing(cell).turns, {
        describe: (full) => witness.describeTurn(cell, full),
        make: () => cell.run(ONE_MESSAGE),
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
    return (this.#alarm = new VirtualAlarm(this.#world.time + Math.max(ms, 0), ring));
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
export class VirtualLink implements Link {
  other!: VirtualLink;
  readonly arrivals: Track;
  readonly #world: World;
  readonly #owner: VirtualThread;
  #receive: ((frame: Frame) => void) | undefined;
  /** What came before this end was opened. */
  #early: Move[] = [];

  constructor(world: World, owner: VirtualThread, from: number) {
    this.#world = world;
    this.#owner = owner;
    this.arrivals = new Track("link", `${from}>${owner.kernel.thread}`);
  }

  /** Frames are copied when they are made and never cloned, so their errors need no notes. */
  get notes(): [] {
    return [];
  }

  open(receive: (frame: Frame) => void): void {
    this.#receive = receive;
    for (const move of this.#early.splice(0)) this.#world.agenda.offer(this.arrivals, move);
  }

  post(frame: Frame): void {
    this.inLine(() => this.other.#receive?.(frame));
  }

  /** Has something happen at the other end, after the frames so far. */
  inLine(make: () => void): void {
    const { other } = this;
    if (!this.#owner.alive || !other.#owner.alive) return;
    const move = { describe: housekeeping, make };
    if (other.#receive) this.#world.agenda.offer(other.arrivals, move);
    else other.#early.push(move);
  }

  close(): void {
    this.#world.agenda.close(this.arrivals);
    while (this.arrivals.moves.size > 0) this.arrivals.moves.shift()?.make();
  }
}
