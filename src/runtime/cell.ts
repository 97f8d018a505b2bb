import type { Exit } from "./actor.ts";
import type { Asker } from "./asker.ts";
import type { Handle, Parent } from "./child.ts";
import { askCycle, stopped } from "./faults.ts";
import type { Halt } from "./frames.ts";
import type { Runnable, Turn } from "./host.ts";
import type { Kernel } from "./kernel.ts";
import { Life } from "./life.ts";
import {
  HOST_CODE,
  type Lane,
  Mailbox,
  type Origin,
  type Parked,
  type Rank,
  type Subject,
} from "./mailbox.ts";
import type { Spec } from "./spec.ts";
import { startUp } from "./start-up.ts";
import { PendingReply } from "./task.ts";
import type { Timer } from "./timers.ts";
import { windDown } from "./wind-down.ts";

/**
 *     down ──start──▶ due ──▶ starting ──▶ running ──▶ closing ──▶ down ──retire──▶ gone
 *
 * Mail is kept in every state but the last; only the parent takes a cell out of `down`.
 */
type State = "down" | "due" | "starting" | "running" | "closing" | "gone";

/** What every object has is no handler. Only an asker could tell, so a tell is spared the look. */
const INHERITED = Object.prototype as Record<string, unknown>;

/** A wish to end, which waits for the current handler. */
interface Ending {
  readonly exit: Exit;
  /** Handle the mail that is there, and refuse more. */
  readonly drains: boolean;
  deadline?: Timer;
}

/** The part of an actor that outlives restarts: its address, its mailbox and the loop that serves it. */
export class Cell implements Runnable, Handle {
  readonly id: number;
  readonly kernel: Kernel;
  readonly spec: Spec;
  readonly parent: Parent;
  /** Who is charged if it brings its thread down: an ancestor that dies with it would restart it for ever. */
  readonly accountable: number;
  life: Life | undefined = undefined;
  #state: State = "down";
  #scheduled = false;
  #mailbox: Mailbox | undefined = undefined;
  #ending: Ending | undefined = undefined;

  constructor(kernel: Kernel, spec: Spec, parent: Parent) {
    this.id = spec.ref.id;
    this.kernel = kernel;
    this.spec = spec;
    this.parent = parent;
    this.accountable = spec.elders?.[kernel.thread] ?? spec.ref.id;
  }

  get isDown(): boolean {
    return this.#state === "down";
  }

  get isDraining(): boolean {
    return this.#ending?.drains === true;
  }

  get isFull(): boolean {
    return this.#mailbox !== undefined && this.#mailbox.size >= this.spec.settings.mailboxLimit;
  }

  /** The message that its next turn will serve, if it is to serve one. */
  get upNext(): Pick<Lane, "subject" | "payload" | "origin"> | undefined {
    return this.life && this.#hasWork(this.life) ? this.#mailbox?.front() : undefined;
  }

  accept(name: string, payload: unknown, origin: Asker | number, rank: Rank): void {
    const usual =
      this.#ending === undefined && (typeof origin === "number" || (origin.kind === "ask" && !origin.chain));
    if (usual && !this.isFull) this.enqueue(name, payload, origin, rank);
    else this.#screen(name, payload, origin, rank);
  }

  #screen(name: string, payload: unknown, origin: Asker | number, rank: Rank): void {
    const { kernel, life } = this;
    if (this.isDraining) return kernel.router.reject(this.spec.ref, name, payload, origin, "actor_stopped");
    if (typeof origin !== "number") {
      if (origin.kind === "send") return this.#admit({ name, payload, rank, asker: origin });
      const cycle = origin.chain && life?.busy && kernel.requests.cycleThrough(life, origin.chain);
      if (cycle) return origin.reject(askCycle(cycle));
    }
    if (this.isFull) kernel.router.reject(this.spec.ref, name, payload, origin, "mailbox_full");
    else this.enqueue(name, payload, origin, rank);
  }

  /** Passes the bound. */
  enqueue(subject: Subject, payload: unknown, origin: Origin, rank: Rank): void {
    (this.#mailbox ??= new Mailbox()).push(subject, payload, origin, rank);
    this.kernel.vitals.countQueued(1);
    if (this.#state === "running" && !this.life?.busy) this.#wake();
  }

  start(): void {
    this.#state = "due";
    this.#wake();
  }

  halt(how: Halt): void {
    // An actor that has chosen to stop handles nothing more, whoever else stops it.
    if (this.#ending?.exit.reason === "normal") return;
    this.#endSoon({ reason: "shutdown" }, how === "final");
  }

  quit(): void {
    this.#endSoon({ reason: "normal" }, false);
  }

  #endSoon(exit: Exit, drains: boolean): void {
    if (this.#state === "down" || this.#state === "closing") return;
    this.#ending = { exit, drains, deadline: this.#ending?.deadline };
    this.#wake();
  }

  /** Ends the incarnation now, whatever it is doing. */
  end(life: Life, exit: Exit): void {
    if (life !== this.life || this.#state === "closing") return;
    this.#state = "closing";
    this.kernel.timers.cancel(this.#ending?.deadline);
    life.busy = false;
    if (exit.reason === "failed") this.kernel.host.probe?.failed(this.spec.ref, exit.error);
    life.serving?.reject(exit.reason === "failed" ? exit.error : stopped(this.spec.ref, exit));
    windDown(life, exit, (outcome) => {
      this.life = this.#ending = undefined;
      this.#state = "down";
      this.parent.exited(outcome);
    });
  }

  retire(exit: Exit): void {
    this.#state = "gone";
    this.kernel.registry.forget(this.spec.ref.id, exit);
    const mailbox = this.#mailbox;
    if (!mailbox) return;
    this.kernel.vitals.countQueued(-mailbox.size);
    while (mailbox.size > 0) {
      const lane = mailbox.front();
      const { subject, payload, origin } = lane;
      mailbox.dropFirst(lane);
      if (typeof subject === "string" && !(origin instanceof Life)) {
        this.kernel.router.reject(this.spec.ref, subject, payload, origin, "actor_stopped");
      }
    }
    for (const { asker } of mailbox.parked ?? []) asker.reject(stopped(this.spec.ref, exit));
  }

  run(turn: Turn): void {
    const { life } = this;
    if (life) {
      while (this.#hasWork(life)) {
        this.#serve(life, this.#mailbox as Mailbox);
        if (!turn.more()) break;
      }
    } else if (this.#state === "due") {
      this.#state = "starting";
      startUp((this.life = new Life(this)));
      turn.more();
    }
    this.kernel.vitals.enter(0, 0);
    this.#scheduled = false;
    if (this.#ending || this.#state !== "running" || this.#mailbox?.size) this.#carryOn();
  }

  #hasWork(life: Life): boolean {
    if (this.#state !== "running" || life.busy || !this.#mailbox?.size) return false;
    return this.#ending === undefined || this.#ending.drains;
  }

  #wake(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    this.kernel.host.schedule(this);
  }

  /** After a turn: queue for another, end, or rest. */
  #carryOn(): void {
    const { life } = this;
    if (!life) return this.#state === "due" ? this.#wake() : undefined;
    const ending = this.#ending;
    if (this.#hasWork(life)) this.#wake();
    else if (ending && this.#state === "running" && !life.busy) this.end(life, ending.exit);
    if (ending && ending === this.#ending && this.#state !== "closing") {
      const kill = () => this.end(life, { reason: "killed" });
      ending.deadline ??= this.kernel.timers.after(this.spec.settings.shutdownMs, kill);
    }
  }

  /** Its start is complete. */
  open(life: Life): void {
    if (life !== this.life || this.#state !== "starting") return;
    this.#state = "running";
    this.parent.started();
    this.#finish(life);
    if (!this.#scheduled) this.#carryOn();
  }

  #serve(life: Life, mailbox: Mailbox): void {
    const lane = mailbox.front();
    const { subject, payload, origin } = lane;
    mailbox.dropFirst(lane);
    this.kernel.vitals.countQueued(-1);
    if (mailbox.parked) this.#unpark(mailbox.parked);

    if (typeof subject !== "string")
      return origin === life ? this.#call(life, subject, payload, undefined) : undefined;
    const sender = origin as Asker | number;
    const handler = life.handlers?.[subject];
    if (typeof handler === "function" && (typeof sender === "number" || handler !== INHERITED[subject]))
      this.#call(life, handler, payload, typeof sender === "number" ? undefined : sender);
    else this.kernel.router.reject(this.spec.ref, subject, payload, sender, "unknown_message");
  }

  #call(life: Life, handler: (payload: never) => unknown, payload: unknown, asker: Asker | undefined): void {
    this.kernel.vitals.enter(this.accountable, asker === undefined ? 0 : asker.id);
    life.busy = true;
    life.serving = asker;
    try {
      const result = handler.call(life.handlers, payload as never);
      if (result === undefined && asker === undefined) this.#finish(life);
      else if (result instanceof Promise) this.#await(life, result);
      else this.#answer(life, result);
    } catch (error) {
      this.fail(life, error);
    }
  }

  #await(life: Life, result: Promise<unknown>): void {
    const fail = (error: unknown) => this.fail(life, error);
    result.then((value) => {
      try {
        this.#answer(life, value);
        if (life === this.life) this.#carryOn();
      } catch (error) {
        fail(error);
      }
    }, fail);
  }

  #answer(life: Life, result: unknown): void {
    if (result instanceof PendingReply) result.start(life.serving);
    else life.serving?.resolve(result);
    this.#finish(life);
  }

  #finish(life: Life): void {
    life.busy = false;
    life.serving = undefined;
    life.turn++;
  }

  fail(life: Life, error: unknown): void {
    this.end(life, { reason: "failed", error });
  }

  #admit(letter: Parked): void {
    if (letter.asker.abandoned) return;
    const mailbox = (this.#mailbox ??= new Mailbox());
    if (this.isFull) {
      const parked = (mailbox.parked ??= new Set()).add(letter);
      letter.asker.onAbandon = () => parked.delete(letter);
    } else {
      this.enqueue(letter.name, letter.payload, HOST_CODE, letter.rank);
      letter.asker.resolve(undefined);
    }
  }

  #unpark(parked: Set<Parked>): void {
    for (const letter of parked) {
      if (this.isFull) return;
      parked.delete(letter);
      this.#admit(letter);
    }
  }
}
