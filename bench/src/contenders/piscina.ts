import { Piscina } from "piscina";
import type { Echo } from "../work/payloads.ts";

export function echo(): Echo {
  const pool = new Piscina({
    filename: new URL("./workers/piscina.js", import.meta.url).href,
    minThreads: 1,
    maxThreads: 1,
    // By default a worker gets its next task only once it has answered the last.
    concurrentTasksPerWorker: 1000,
    recordTiming: false,
  });
  return (payload) => pool.run(payload);
}
