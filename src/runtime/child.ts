import type { Exit } from "./actor.ts";
import type { Halt } from "./frames.ts";
import type { Link, List } from "./list.ts";
import type { Streak } from "./restart.ts";
import type { Spec } from "./spec.ts";
import type { Supervisor } from "./supervisor.ts";
import type { Timer } from "./timers.ts";

/** A parent's grip on a child's cell, on whichever thread that is. */
export interface Handle {
  start(): void;
  halt(how: Halt): void;
  retire(exit: Exit): void;
}

/** A cell's line to its parent, on whichever thread that is. */
export interface Parent {
  started(): void;
  exited(exit: Exit): void;
}

export interface Troubles {
  /** Recent restarts, where the allowance is the child's own. */
  restarts: readonly number[];
  streak?: Streak;
  backoff?: Timer;
}

/** What a supervisor knows of one child. */
export class Child implements Parent {
  readonly supervisor: Supervisor;
  readonly spec: Spec;
  handle!: Handle;
  /** Its place among its siblings, until it has left for good. */
  seat: Link<Child> | undefined = undefined;
  state: "down" | "starting" | "running" | "halting" = "down";
  /** `listed` ones were spawned in `setup`: they start and stop in order, and are `new` until they first have. */
  kind: "new" | "listed" | "pooled";
  /** What its next exit leads to, if that is already settled. */
  fate: "restart" | "leave" | undefined = undefined;
  watchers: List<(exit: Exit) => void> | undefined = undefined;
  troubles: Troubles | undefined = undefined;

  constructor(supervisor: Supervisor, spec: Spec, listed: boolean) {
    this.supervisor = supervisor;
    this.spec = spec;
    this.kind = listed ? "new" : "pooled";
  }

  get id(): number {
    return this.spec.ref.id;
  }

  start(): void {
    this.state = "starting";
    this.fate = undefined;
    this.handle.start();
  }

  halt(how: Halt): void {
    this.state = "halting";
    this.handle.halt(how);
  }

  started(): void {
    if (this.state === "starting") this.state = "running";
    if (this.kind === "new") this.kind = "listed";
    this.supervisor.childStarted(this);
  }

  exited(exit: Exit): void {
    this.state = "down";
    this.supervisor.childExited(this, exit);
  }
}
