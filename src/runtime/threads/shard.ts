import { type MessagePort, workerData } from "node:worker_threads";
import type { Endpoint } from "comlink";
import { fieldOf } from "../../protocol/errors.ts";
import type { ThreadStats } from "../system.ts";
import type { Chaos } from "./chaos.ts";

/** To every other thread, by its number. */
export type Ports = readonly (MessagePort | undefined)[];

/** What a worker is given to become one thread of a system. */
export interface Shard {
  readonly thread: number;
  readonly poolSize: number;
  readonly memory: SharedArrayBuffer;
  readonly shieldMemory: SharedArrayBuffer;
  /** Its first message holds the `Ports`; the rest are comlink's. */
  readonly control: MessagePort;
  readonly chaos: Chaos | undefined;
  readonly heartbeatMs: number;
  /** How long to keep close watch, if the last thread in this place died unexplained. */
  readonly closeWatchMs: number;
}

/** The calls that the host makes through comlink. */
export interface Control {
  start(): void;
  load(modules: readonly string[]): Promise<void>;
  stats(): ThreadStats;
}

export const WORKER_DATA = { troupe: true };

export function isWorker(): boolean {
  return fieldOf(workerData, "troupe") === true;
}

/** Node's ports are event targets too, though its types do not say so in comlink's terms. */
export function endpoint(port: MessagePort): Endpoint {
  return port as unknown as Endpoint;
}
