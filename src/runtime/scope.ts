import { setMaxListeners } from "node:events";
import type { Cancel, Exit } from "./actor.ts";
import { cancelled } from "./faults.ts";
import { type Link, List } from "./list.ts";

/** What an incarnation or a task has under way, to be undone when it ends. */
export class Scope {
  closed = false;
  /** For an incarnation's scope: the exit that closed it. */
  exit: Exit | undefined = undefined;
  #undo: List<Cancel> | undefined = undefined;
  #controller: AbortController | undefined = undefined;

  /** Made on first use: a signal costs more than most messages. */
  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      setMaxListeners(0, this.#controller.signal);
      if (this.closed) this.#controller.abort(cancelled());
    }
    return this.#controller.signal;
  }

  /** Remove the link once there is nothing left to undo. A closed scope undoes at once, and gives none. */
  add(undo: Cancel): Link<Cancel> | undefined {
    if (!this.closed) return (this.#undo ??= new List()).add(undo);
    undo();
    return undefined;
  }

  close(exit?: Exit): void {
    if (this.closed) return;
    this.exit = exit;
    this.closed = true;
    this.#controller?.abort(cancelled());
    this.undoAll();
  }

  /** Calls off what is under way, but leaves the scope open and its signal alone. */
  undoAll(): void {
    for (let undo = this.#undo?.shift(); undo; undo = this.#undo?.shift()) undo();
  }
}

const scopes = new WeakMap<AbortSignal, Scope>();

/** One listener serves everyone on a signal, so a long-lived one neither leaks nor warns. */
export function onAbort(signal: AbortSignal, callback: Cancel): Cancel {
  const scope = scopes.get(signal) ?? follow(signal);
  const tie = scope.add(callback);
  return () => tie?.remove();
}

function follow(signal: AbortSignal): Scope {
  const scope = new Scope();
  scopes.set(signal, scope);
  if (signal.aborted) scope.close();
  else signal.addEventListener("abort", () => scope.close(), { once: true });
  return scope;
}
