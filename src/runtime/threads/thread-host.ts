import type { ActorDefinition } from "../actor.ts";
import type { Alarm, Host, Runnable } from "../host.ts";
import type { Source } from "../spec.ts";
import { loadExport } from "./modules.ts";
import { RunQueue } from "./run-queue.ts";

/** The host of a kernel on a real thread: the process's own, or a worker. */
export class ThreadHost implements Host {
  readonly queue = new RunQueue();
  /** Only a worker can be replaced, so only a worker has a use for naming culprits. */
  readonly watchClosely: () => void;
  readonly #loaded = new Map<string, Map<string, ActorDefinition>>();

  constructor(watchClosely: () => void = () => {}) {
    this.watchClosely = watchClosely;
  }

  schedule(work: Runnable): void {
    this.queue.push(work);
  }

  now(): number {
    return Date.now();
  }

  elapsed(): number {
    return performance.now();
  }

  random(): number {
    return Math.random();
  }

  setAlarm(ms: number, ring: () => void): Alarm {
    if (ms > 0) return setTimeout(ring, Math.ceil(ms));
    // What is due already waits only for the I/O that is ready. A timeout would add a millisecond.
    const due = setImmediate(ring);
    return { ref: () => due.ref(), unref: () => due.unref(), close: () => clearImmediate(due) };
  }

  share(): void {}

  load(source: Source): ActorDefinition | Promise<ActorDefinition> {
    const known = this.#loaded.get(source.module)?.get(source.name);
    if (known) return known;
    return loadExport<ActorDefinition>(source, "setup").then((definition) => {
      const byName = this.#loaded.get(source.module) ?? new Map<string, ActorDefinition>();
      this.#loaded.set(source.module, byName.set(source.name, definition));
      return definition;
    });
  }
}
