// How many schedules of the standard plan are simulated in a second.
import { deepStrictEqual } from "node:assert";
import { createEngine, defineTool } from "troupe";
import type { System } from "troupe/runtime";
import { explore } from "troupe/testing";
import { plan } from "../contenders/troupe/runs.ts";
import { write } from "../contenders/workers/troupe-tool.ts";
import { elapsedMs, median } from "../harness/meters.ts";
import { expectedOutputs, inputOf, NODES } from "../work/plan.ts";

export async function schedulesASecond(runs: number): Promise<number> {
  const input = inputOf(0);
  const expected = expectedOutputs(input);
  const tools = [defineTool(write)];
  const scenario = async (system: System) => {
    const engine = await createEngine({ system, tools });
    const { nodes } = await engine.run(plan, { input });
    deepStrictEqual(
      NODES.map((node) => nodes[node]?.output),
      expected,
    );
  };
  const times = [];
  for (const round of [0, 1, 2, 3])
    times.push(await elapsedMs(() => explore(scenario, { runs, seed: round * runs })));
  // The first round warms up.
  return (1000 * runs) / median(times.slice(1));
}
