import { fileURLToPath } from "node:url";
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { type Remote, wrap } from "comlink";
import { Piscina } from "piscina";
import { messageOf, TroupeError } from "../../protocol/errors.ts";
import { systemClosed } from "../faults.ts";
import type { Kernel } from "../kernel.ts";
import type { ThreadStats, Workers } from "../system.ts";
import { survive } from "../thread-death.ts";
import { copyThrown } from "../value.ts";
import type { Vitals } from "../vitals.ts";
import { type Chaos, lagFor, startKilling } from "./chaos.ts";
import { PortLink } from "./port-link.ts";
import type { RunQueue } from "./run-queue.ts";
import { type Control, endpoint, type Ports, type Shard, WORKER_DATA } from "./shard.ts";
import { Shield } from "./shield.ts";

/** The watchdog counts missed looks, not time, so a stalled or suspended host convicts nobody. */
const LOOKS = 10;
/** An unexplained death earns this many watchdog periods of close watch. */
const PROBATION = 60;

export interface PoolOptions {
  readonly poolSize: number;
  readonly memory: SharedArrayBuffer;
  readonly queue: RunQueue;
  readonly watchdogMs: number;
  readonly preload: readonly string[];
  readonly chaos: Chaos | undefined;
}

interface Worker {
  readonly abort: AbortController;
  readonly controlPort: MessagePort;
  readonly control: Remote<Control>;
  /** Comlink would wait for a dead thread for ever, so its open calls are failed by hand. */
  readonly calls: Set<(error: unknown) => void>;
  readonly link: PortLink;
  readonly shield: Shield;
  started: boolean;
  heartbeat: number;
  missed: number;
}

interface Cause {
  readonly how: string;
  readonly cause?: unknown;
  readonly onPurpose?: boolean;
}

/** Keeps one live worker in each numbered place, linked to all the others. */
export class Pool implements Workers {
  readonly #kernel: Kernel;
  readonly #options: PoolOptions;
  readonly #piscina: Piscina<Shard, never>;
  readonly #workers = new Map<number, Worker>();
  readonly #watchdog: NodeJS.Timeout;
  readonly #lagMs: (() => number) | undefined;
  /** Ends the kills of a chaos test. */
  calm: () => void = () => {};

  static async start(kernel: Kernel, options: PoolOptions): Promise<Pool> {
    const pool = new Pool(kernel, options);
    try {
      const workers = [...pool.#workers.values()];
      await Promise.all(workers.map((worker) => call(worker, (control) => control.load(options.preload))));
      // One that is still starting is spared, or a short interval would let nothing get done.
      const kill = (thread: number) => pool.#workers.get(thread)?.started && pool.kill(thread);
      if (options.chaos) pool.calm = startKilling(options.chaos, [...pool.#workers.keys()], kill);
      return pool;
    } catch (error) {
      await pool.close();
      throw error;
    }
  }

  private constructor(kernel: Kernel, options: PoolOptions) {
    this.#kernel = kernel;
    this.#options = options;
    this.#lagMs = lagFor(options.chaos, 0);
    const count = kernel.everyone.length;
    this.#piscina = new Piscina({
      filename: fileURLToPath(new URL("./worker.js", import.meta.url)),
      minThreads: count - 1,
      maxThreads: count - 1,
      atomics: "disabled",
      recordTiming: false,
      // Twice the usual, so that fewer short-lived actors outlast a collection. Only a busy thread grows into it.
      resourceLimits: { maxYoungGenerationSizeMb: 96 },
      workerData: WORKER_DATA,
      // The host's flags, such as `--eval` or a test runner's, would break a worker.
      execArgv: [],
    });
    // Every death also ends that thread's task, which is where it is handled.
    this.#piscina.on("error", () => {});

    const ports = kernel.everyone.map(() => kernel.everyone.map((): MessagePort | undefined => undefined));
    ports.forEach((own, a) =>
      ports.slice(0, a).forEach((other, b) => ({ port1: own[b], port2: other[a] } = new MessageChannel())),
    );
    ports.forEach((own, thread) => {
      if (thread > 0) kernel.connect(thread, this.#launch(thread, own, ports[0]?.[thread] as MessagePort, 0));
    });
    this.#watchdog = setInterval(() => this.#look(), options.watchdogMs / LOOKS);
  }

  stats(thread: number): Promise<ThreadStats> {
    return call(this.#workers.get(thread) as Worker, (control) => control.stats());
  }

  kill(thread: number): void {
    this.#replace(thread, this.#workers.get(thread), { how: "it was killed on request.", onPurpose: true });
  }

  async close(): Promise<void> {
    clearInterval(this.#watchdog);
    for (const worker of this.#workers.values()) hangUp(worker, systemClosed());
    this.#workers.clear();
    for (const peer of this.#kernel.peers) peer?.close();
    await this.#piscina.destroy();
  }

  #launch(thread: number, ports: Ports, hostPort: MessagePort, closeWatchMs: number): PortLink {
    const { poolSize, memory, queue, watchdogMs, chaos } = this.#options;
    const { port1: controlPort, port2: control } = new MessageChannel();
    const shieldMemory = Shield.memory();
    const worker: Worker = {
      shield: new Shield(shieldMemory),
      abort: new AbortController(),
      controlPort,
      control: wrap<Control>(endpoint(controlPort)),
      calls: new Set(),
      link: new PortLink(hostPort, queue, this.#lagMs),
      started: false,
      heartbeat: 0,
      missed: 0,
    };
    this.#workers.set(thread, worker);

    // Not with the task: that may wait for a thread, and a port whose other end dies meanwhile cannot be sent.
    controlPort.postMessage(
      ports,
      ports.filter((port) => port !== undefined),
    );
    const shard = {
      thread,
      poolSize,
      memory,
      shieldMemory,
      control,
      chaos,
      closeWatchMs,
      heartbeatMs: watchdogMs / (2 * LOOKS),
    };
    const died = (cause: unknown) =>
      this.#replace(thread, worker, { how: messageOf(cause), cause: copyThrown(cause) });
    this.#piscina.run(shard, { signal: worker.abort.signal, transferList: [control] }).then(died, died);
    void worker.control.start().then(() => (worker.started = true));
    return worker.link;
  }

  #look(): void {
    for (const [thread, worker] of this.#workers) {
      const { heartbeat } = this.#kernel.everyone[thread] as Vitals;
      worker.missed =
        worker.started && heartbeat === worker.heartbeat && !worker.shield.isRaised ? worker.missed + 1 : 0;
      worker.heartbeat = heartbeat;
      if (worker.missed < LOOKS) continue;
      this.#replace(thread, worker, {
        how: `it was spinning or blocked for ${this.#options.watchdogMs} ms, so the watchdog ended it.`,
      });
    }
  }

  #replace(thread: number, worker: Worker | undefined, { how, cause, onPurpose }: Cause): void {
    if (!worker || this.#workers.get(thread) !== worker) return;
    const vitals = this.#kernel.everyone[thread] as Vitals;
    const found = vitals.remains();
    const ordinal = this.#kernel.nextId();
    vitals.renew(ordinal);
    const remains = onPurpose ? { ...found, actor: 0, request: 0 } : found;
    const unexplained = remains.actor === 0 && !onPurpose;
    const death = { ...remains, thread, ordinal, how, cause, chargeAll: unexplained && remains.watched };

    worker.shield.whenDown(() => worker.abort.abort());
    hangUp(worker, new TroupeError("thread_died", `Thread ${thread} died: ${how}`, { cause }));

    const channels = this.#kernel.everyone.map((_, peer) =>
      peer === thread ? undefined : new MessageChannel(),
    );
    channels.forEach(
      (channel, peer) =>
        channel && this.#workers.get(peer)?.link.postObituary({ death, port: channel.port1 }),
    );
    const ports = channels.map((channel) => channel?.port2);
    const closeWatchMs = unexplained ? Math.min(PROBATION * this.#options.watchdogMs, 2 ** 31 - 1) : 0;
    survive(
      this.#kernel,
      death,
      this.#launch(thread, ports, channels[0]?.port1 as MessagePort, closeWatchMs),
    );
  }
}

function hangUp(worker: Worker, error: Error): void {
  worker.controlPort.close();
  for (const fail of worker.calls) fail(error);
}

function call<Result>(worker: Worker, make: (control: Remote<Control>) => Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    worker.calls.add(reject);
    void make(worker.control)
      .then(resolve, reject)
      .finally(() => worker.calls.delete(reject));
  });
}
