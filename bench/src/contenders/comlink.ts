import { MessageChannel, Worker } from "node:worker_threads";
import { wrap, type Endpoint } from "comlink";
import type { Echo } from "../work/payloads.ts";

export function echo(): Echo {
  // A MessagePort is already an endpoint, so comlink's adapter for Node is not in the way.
  const { port1, port2 } = new MessageChannel();
  new Worker(new URL("./workers/comlink.js", import.meta.url), { workerData: port2, transferList: [port2] });
  return wrap<Echo>(port1 as unknown as Endpoint);
}
