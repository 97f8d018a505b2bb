import { setMaxListeners } from "node:events";
import type { Cancel } from "./actor.ts";
import { cancelled } from "./faults.ts";

/** What an incarnation or a task has under way, to be undone when it ends. */
export class Scope {
  closed = false;
  #undo: Set<Cancel> | undefined = undefined;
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

  add(undo: Cancel): void {
    if (this.closed) undo();
    else (this.#undo ??= new Set()).add(undo);
  }

  delete(undo: Cancel): void {
    this.#undo?.delete(undo);
  }

  close(): void {
    if (this.closed) return;
    this.closed = true;
    this.#controller?.abort(cancelled());
    this.undoAll();
  }

  /** Calls off what is under way, but leaves the scope open and its signal alone. */
  undoAll(): void {
    const pending = this.#undo;
    this.#undo = undefined;
    if (pending) for (const undo of pending) undo();
  }
}

const scopes = new WeakMap<AbortSignal, Scope>();

/** One listener serves everyone on a signal, so a long-lived one neither leaks nor warns. */
export function onAbort(signal: AbortSignal, callback: Cancel): Cancel {
  const scope = scopes.get(signal) ?? follow(signal);
  scope.add(callback);
  return () => scope.delete(callback);
}

function follow(signal: AbortSignal): Scope {
  const scope = new Scope();
  scopes.set(signal, scope);
  if (signal.aborted) scope.close();
  else signal.addEventListener("abort", () => scope.close(), { once: true });
  return scope;
}
