import { Worker } from "node:worker_threads";
import type { Echo } from "../work/payloads.ts";

/** The floor for a round trip: one message at a time, with no ids and no timeout. */
export function echo(): Echo {
  const worker = new Worker(new URL("./workers/post-message.js", import.meta.url));
  let answer: (reply: unknown) => void;
  worker.on("message", (reply) => answer(reply));
  return (payload) =>
    new Promise((resolve) => {
      answer = resolve;
      worker.postMessage(payload);
    });
}
