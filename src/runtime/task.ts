import type { ActorRef, Cancel, SendOptions, Task } from "./actor.ts";
import type { Asker } from "./asker.ts";
import type { Cell } from "./cell.ts";
import { stopped } from "./faults.ts";
import type { Life } from "./life.ts";
import { Scope } from "./scope.ts";

export type Work<Value> = (task: Task) => Promise<Value>;

/** What `ctx.later` returns. The cell starts it, and hands it the asker. */
export class PendingReply {
  readonly #life: Life;
  readonly #work: Work<unknown>;

  constructor(life: Life, work: Work<unknown>) {
    this.#life = life;
    this.#work = work;
  }

  start(asker: Asker | undefined): void {
    const life = this.#life;
    const { scope, cell } = life;
    if (asker?.abandoned || scope.closed) return;
    const fail = (error: unknown) => {
      tie?.remove();
      if (asker) asker.reject(error);
      else life.post(rethrow, error);
    };
    const answer = (value: unknown) => {
      tie?.remove();
      try {
        asker?.resolve(value);
      } catch (error) {
        fail(error);
      }
    };
    const cancel = startTask(life, this.#work, answer, fail);
    const tie = scope.add(() => {
      cancel();
      asker?.reject(stopped(cell.spec.ref, scope.exit));
    });
    if (!asker) return;
    asker.onAbandon = () => {
      tie?.remove();
      cancel();
    };
  }
}

export function startTask<Value>(
  life: Life,
  work: Work<Value>,
  done: (value: Value) => void,
  failed: (error: unknown) => void,
): Cancel {
  const scope = new Scope();
  const end = <Outcome>(report: (outcome: Outcome) => void, outcome: Outcome) => {
    if (scope.closed) return;
    // The loser of a race, say, would otherwise outlive both the task and its actor.
    scope.undoAll();
    report(outcome);
  };
  const fail = (error: unknown) => end(failed, error);
  try {
    Promise.resolve(work(new RunningTask(life.cell, scope))).then((value) => end(done, value), fail);
  } catch (error) {
    queueMicrotask(() => fail(error));
  }
  return () => scope.close();
}

class RunningTask implements Task {
  readonly #cell: Cell;
  readonly #scope: Scope;

  constructor(cell: Cell, scope: Scope) {
    this.#cell = cell;
    this.#scope = scope;
  }

  get signal(): AbortSignal {
    return this.#scope.signal;
  }

  ask(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): Promise<never> {
    return this.#cell.kernel.router.request("ask", ref, name, payload, options, this.#cell.id, this.#scope);
  }

  send(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): Promise<void> {
    return this.#cell.kernel.router.request("send", ref, name, payload, options, this.#cell.id, this.#scope);
  }

  sleep(ms: number): Promise<void> {
    return this.#cell.kernel.timers.sleep(ms, this.#scope);
  }
}

export function rethrow(error: unknown): unknown {
  throw error;
}
