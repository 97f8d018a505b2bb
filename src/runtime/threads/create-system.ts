import { availableParallelism } from "node:os";
import { TroupeError } from "../../protocol/errors.ts";
import { Kernel } from "../kernel.ts";
import { badOption, checkSupervision, refuseUnknown } from "../spec.ts";
import {
  ActorSystem,
  countThreads,
  statsOf,
  type System,
  type SystemOptions,
  type Workers,
} from "../system.ts";
import { Vitals } from "../vitals.ts";
import { type Chaos, checkChaos } from "./chaos.ts";
import { isWorker } from "./shard.ts";
import { ThreadHost } from "./thread-host.ts";

export interface CreateSystemOptions extends SystemOptions {
  /** How long a worker may go without serving its timers before it is replaced. By default 10 s. */
  readonly watchdogMs?: number;
  /** URLs of JavaScript modules that every worker imports before the system is ready. */
  readonly preload?: readonly string[];
  /** Delays mail between threads and kills them, to test what a simulation leaves out. */
  readonly chaos?: Chaos;
}

/** One core is left to the host. Past a few threads, each costs more memory than most programs gain from it. */
export function defaultThreads(): number {
  return Math.max(1, Math.min(availableParallelism() - 1, 4));
}

export async function createSystem(options: CreateSystemOptions = {}): Promise<System> {
  const { threads = defaultThreads(), watchdogMs = 10_000, preload = [], chaos } = options;
  if (isWorker()) {
    throw new TroupeError(
      "system_in_worker",
      "A worker thread imported a module that starts a system or an engine. Move the actors and tools that name it as their `module` into a file that only defines them.",
    );
  }
  if (!(watchdogMs >= 50 && watchdogMs < 2 ** 31))
    throw badOption("watchdogMs", watchdogMs, "from 50 to 2^31");
  refuseUnknown(options, ["threads", "reservedThreads", "supervision", "watchdogMs", "preload", "chaos"]);
  checkSupervision(options.supervision);
  if (chaos) checkChaos(chaos);
  const count = countThreads(threads, options.reservedThreads);
  const memory = new SharedArrayBuffer(Vitals.bytesFor(count));
  const host = new ThreadHost();
  const kernel = new Kernel(host, { thread: 0, poolSize: threads, everyone: Vitals.all(memory, count) });

  let workers: Workers = {
    stats: async () => statsOf(kernel),
    kill() {},
    async close() {},
  };
  if (count > 1) {
    const { Pool } = await import("./pool.ts");
    workers = await Pool.start(kernel, {
      poolSize: threads,
      memory,
      queue: host.queue,
      watchdogMs,
      preload,
      chaos,
    });
  }
  return new ActorSystem(kernel, workers, threads, options.supervision);
}
