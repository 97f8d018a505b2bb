import { setTimeout as sleep } from "node:timers/promises";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** A replay leaves a short timer behind, which holds its journal until it fires. */
const SETTLE_MS = 60;

/** Gives a function that measures the bytes that this thread's data holds after collection. */
export function heapGauge(): () => Promise<number> {
  // Code that is optimized late would pass for a leak, and code that is dropped would hide one.
  for (const flag of ["--expose-gc", "--no-opt", "--no-maglev", "--no-flush-bytecode"])
    setFlagsFromString(flag);
  const collect = runInNewContext("gc") as () => void;
  return async () => {
    await sleep(SETTLE_MS);
    // A buffer's memory is given back only in the collection after its own.
    collect();
    collect();
    const data = getHeapSpaceStatistics().filter(({ space_name }) => !space_name.startsWith("code"));
    return data.reduce((sum, { space_used_size }) => sum + space_used_size, process.memoryUsage().external);
  };
}
