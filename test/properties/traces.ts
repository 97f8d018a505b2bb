import fc from "fast-check";
import { play } from "./driver.ts";
import { plots, schedules } from "./plots.ts";

/** The trace hashes and results of a fixed sample of engine runs with faults. */
export async function sampleTraces() {
  const traces = [];
  for (const [plot, schedule] of fc.sample(fc.tuple(plots, schedules), { seed: 1, numRuns: 25 })) {
    const { trace_hash, result } = await play(plot, schedule);
    traces.push({ trace_hash, result });
  }
  return traces;
}
