import type { Exit } from "./actor.ts";
import { Child, type Troubles } from "./child.ts";
import { failedToStart, gaveUp } from "./faults.ts";
import type { Kernel } from "./kernel.ts";
import { List } from "./list.ts";
import { Queue } from "./queue.ts";
import { nextStreak, restartGroup, restartsAfter, spendRestart, type Supervision } from "./restart.ts";
import type { Spec } from "./spec.ts";
import type { Timer } from "./timers.ts";

const SHUTDOWN: Exit = { reason: "shutdown" };

/** The orderly part of a supervisor's work: halts come first, then any backoff, then starts. */
interface Agenda {
  /** Taken from the end. The members of one group halt together. */
  toHalt: Child[][];
  halting?: Set<Child>;
  backoff?: Timer;
  toStart: Queue<Child>;
  starting?: Child;
  onDone?: () => void;
}

/** Starts, restarts and stops the children of one actor, or the roots of a system. It acts even while its owner is busy. */
export class Supervisor {
  closing = false;
  readonly #kernel: Kernel;
  readonly #policy: Supervision;
  /** Absent for the roots: each has its own allowance, and gives up alone. */
  readonly #escalate: ((error: unknown) => void) | undefined;
  readonly #children = new List<Child>();
  #restarts: readonly number[] = [];
  #agenda: Agenda | undefined = undefined;

  constructor(kernel: Kernel, policy: Supervision, escalate?: (error: unknown) => void) {
    this.#kernel = kernel;
    this.#policy = policy;
    this.#escalate = escalate;
  }

  add(spec: Spec, listed: boolean): void {
    const child = new Child(this, spec, listed);
    this.#kernel.registry.place(child);
    child.seat = this.#children.add(child);
    if (!listed) return child.start();
    this.#plan().toStart.push(child);
    this.#advance();
  }

  whenStarted(callback: () => void): void {
    if (this.closing) return;
    this.#plan().onDone = callback;
    this.#advance();
  }

  /** Stops one child for good. */
  dismiss(child: Child): void {
    if (child.fate === "leave") return;
    child.fate = "leave";
    if (child.state !== "down") return child.halt("final");
    this.#remove(child, SHUTDOWN);
    this.#advance();
  }

  shutDown(callback: () => void): void {
    this.closing = true;
    this.#kernel.timers.cancel(this.#agenda?.backoff);
    if (!this.#children.first) return callback();
    const agenda = this.#plan();
    Object.assign(agenda, { backoff: undefined, starting: undefined, onDone: callback });
    agenda.toHalt = haltGroups(this.#children.toArray());
    this.#advance();
  }

  childStarted(child: Child): void {
    if (this.#agenda?.starting !== child) return;
    this.#agenda.starting = undefined;
    this.#advance();
  }

  childExited(child: Child, exit: Exit): void {
    const { ref, settings } = child.spec;
    if (exit.reason === "failed")
      this.#kernel.topics.announce({ type: "actor_failed", actor: ref, error: exit.error });
    this.#agenda?.halting?.delete(child);

    if (this.closing || child.fate === "leave") this.#remove(child, exit);
    else if (child.fate === "restart") {
      if (settings.restart === "temporary") this.#remove(child, exit);
    } else if (child.kind === "new" && exit.reason === "failed")
      this.#giveUp(child, exit, failedToStart(ref, exit));
    else if (!restartsAfter(settings.restart, exit)) this.#remove(child, exit);
    else if (exit.reason === "lost") this.#restart(child, 0);
    else if (this.#spendRestart(child)) this.#restart(child, this.#backoffMs(child));
    else {
      const error = gaveUp(ref, exit);
      this.#giveUp(child, { reason: "failed", error }, error);
    }
    this.#advance();
  }

  #giveUp(child: Child, exit: Exit, error: unknown): void {
    this.#remove(child, exit);
    this.#escalate?.(error);
  }

  #spendRestart(child: Child): boolean {
    const own = this.#escalate ? undefined : troublesOf(child);
    const spent = spendRestart(own?.restarts ?? this.#restarts, this.#kernel.host.elapsed(), this.#policy);
    if (!spent) return false;
    if (own) own.restarts = spent;
    else this.#restarts = spent;
    return true;
  }

  #backoffMs(child: Child): number {
    const { backoff } = child.spec.settings;
    if (!backoff) return 0;
    const { host } = this.#kernel;
    const troubles = troublesOf(child);
    troubles.streak = nextStreak(troubles.streak, backoff, host.elapsed(), host.random());
    return troubles.streak.delayMs;
  }

  #restart(child: Child, delayMs: number): void {
    const { timers } = this.#kernel;
    const { strategy = "one_for_one" } = this.#policy;
    this.#kernel.topics.announce({ type: "actor_restarting", actor: child.spec.ref, delay_ms: delayMs });
    if (strategy === "one_for_one") {
      // Off the agenda, so that one child's backoff never holds up another.
      if (delayMs === 0) child.start();
      else troublesOf(child).backoff = timers.after(delayMs, () => this.closing || child.start());
      return;
    }
    const agenda = this.#plan();
    const children = this.#children.toArray();
    for (const member of restartGroup(strategy, children, child)) member.fate ??= "restart";
    if (agenda.starting?.fate) agenda.starting = undefined;
    agenda.toHalt = haltGroups(children.filter(({ fate }) => fate));
    agenda.toStart = new Queue();
    for (const member of children) if (member.fate || member.state === "down") agenda.toStart.push(member);
    if (delayMs === 0) return;
    timers.cancel(agenda.backoff);
    agenda.backoff = timers.after(delayMs, () => {
      agenda.backoff = undefined;
      this.#advance();
    });
  }

  #remove(child: Child, exit: Exit): void {
    child.seat?.remove();
    child.seat = undefined;
    this.#kernel.timers.cancel(child.troubles?.backoff);
    if (this.#agenda?.starting === child) this.#agenda.starting = undefined;
    child.fate = "leave";
    child.handle.retire(exit);
    this.#kernel.registry.remember(child.spec.ref.id, exit);
    while (child.watchers?.first) child.watchers.shift()?.(exit);
  }

  #plan(): Agenda {
    return (this.#agenda ??= { toHalt: [], toStart: new Queue() });
  }

  /** Takes the agenda as far as it goes without waiting. */
  #advance(): void {
    const agenda = this.#agenda;
    if (!agenda) return;
    while (!agenda.halting?.size && agenda.toHalt.length > 0) {
      for (const child of agenda.toHalt.pop() ?? []) this.#halt(child, agenda);
    }
    if (agenda.halting?.size || agenda.backoff) return;
    while (!this.closing && !agenda.starting && agenda.toStart.size > 0) {
      const child = agenda.toStart.shift() as Child;
      if (child.state === "down" && child.fate !== "leave") (agenda.starting = child).start();
    }
    if (agenda.starting) return;
    this.#agenda = undefined;
    agenda.onDone?.();
  }

  #halt(child: Child, agenda: Agenda): void {
    if (child.state !== "down") {
      (agenda.halting ??= new Set()).add(child);
      child.halt(this.closing || child.fate === "leave" ? "final" : "restart");
    } else if (child.seat && (this.closing || child.spec.settings.restart === "temporary")) {
      this.#remove(child, SHUTDOWN);
    }
  }
}

function troublesOf(child: Child): Troubles {
  return (child.troubles ??= { restarts: [] });
}

/** Children halt one at a time, but neighbours of one definition that were spawned after `setup` form a pool. */
function haltGroups(children: Iterable<Child>): Child[][] {
  const groups: Child[][] = [];
  for (const child of children) {
    const group = groups.at(-1);
    const pooled = child.kind === "pooled" && group?.[0]?.kind === "pooled";
    if (pooled && group[0]?.spec.definition === child.spec.definition) group.push(child);
    else groups.push([child]);
  }
  return groups;
}
