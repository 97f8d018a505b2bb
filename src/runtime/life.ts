import type { Exit } from "./actor.ts";
import type { Asker } from "./asker.ts";
import type { Cell } from "./cell.ts";
import { List } from "./list.ts";
import { NORMAL } from "./mailbox.ts";
import type { Request } from "./requests.ts";
import { Scope } from "./scope.ts";
import type { Supervisor } from "./supervisor.ts";

export type Handlers = Readonly<Record<string, ((payload: unknown) => unknown) | undefined>>;

/** One incarnation of an actor, from its `setup` to its end. A restart makes a new one. */
export class Life {
  readonly cell: Cell;
  /** Undefined until `setup` has returned. */
  handlers: Handlers | undefined = undefined;
  /** Whether `setup` or a handler is unfinished. */
  busy = true;
  /** How many handlers have finished. */
  turn = 0;
  serving: Asker | undefined = undefined;
  /** Promises cannot be killed, so once this is set whatever they still try is ignored. */
  ended = false;
  supervisor: Supervisor | undefined = undefined;
  hooks: (() => unknown)[] | undefined = undefined;
  #scope: Scope | undefined = undefined;
  /** The open asks of its handlers. */
  #asks: List<Request> | undefined = undefined;

  constructor(cell: Cell) {
    this.cell = cell;
  }

  /** Its timers, tasks, watches and subscriptions. Most actors never need one. */
  get scope(): Scope {
    return (this.#scope ??= new Scope());
  }

  /** Whether its end has begun. */
  get closing(): boolean {
    return this.#scope?.closed === true;
  }

  /** Queues one of its callbacks, past the mailbox's bound. */
  post(callback: (event: never) => unknown, event: unknown, rank = NORMAL): void {
    // A drain takes only what was there, or a quick timer or a busy topic would make it endless.
    if (!this.cell.isDraining) this.cell.enqueue(callback, event, this, rank);
  }

  hold(ask: Request): void {
    ask.holder = this;
    ask.holderTurn = this.turn;
    ask.tie = (this.#asks ??= new List()).add(ask);
  }

  finish(): void {
    this.ended = true;
    while (this.#asks?.first) this.#asks.first.item.cancel();
  }

  cancelWork(exit: Exit): void {
    if (this.#scope) this.#scope.close(exit);
    else this.#scope = CLOSED;
  }
}

const CLOSED = new Scope();
CLOSED.close();
