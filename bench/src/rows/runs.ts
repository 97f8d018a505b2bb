// Whole runs of the standard plan.
import { deepStrictEqual } from "node:assert";
import { rate } from "../harness/meters.ts";
import { defineRow, type Row, type Scale } from "../harness/row.ts";
import { expectedOutputs, inputOf, type Runner } from "../work/plan.ts";

const troupe = {
  "troupe-closure": async () => (await import("../contenders/troupe/runs.ts")).withTool("closure"),
  "troupe-module": async () => (await import("../contenders/troupe/runs.ts")).withTool("module"),
};
const langgraph = () => import("../contenders/langgraph.ts");
const mastra = () => import("../contenders/mastra.ts");

const MAX_WARM_UP_BATCH = 100;
const MAX_QUICK_BATCH = 300;

/** Starts `size` runs at once, waits for them all, and goes again. Outputs are checked off the clock. */
async function runsPerSecond(run: Runner, { size, windowMs }: Scale): Promise<number> {
  let started = 0;
  const round = async (runs: number) => {
    const inputs = Array.from({ length: runs }, () => inputOf(started++));
    const start = performance.now();
    const outputs = await Promise.all(inputs.map((input) => run(input)));
    const tookMs = performance.now() - start;
    inputs.forEach((input, index) => deepStrictEqual(outputs[index], expectedOutputs(input), "wrong result"));
    return tookMs;
  };
  // The first run loads modules and opens the store. An engine has far more code to warm than an actor.
  await round(1);
  await rate(round, { size: Math.min(size, MAX_WARM_UP_BATCH), windowMs: windowMs * 2.5 });
  return rate(round, { size, windowMs: windowMs * 2.5 });
}

const batch = (runs: number) => ({ full: runs, quick: Math.min(runs, MAX_QUICK_BATCH) });
const atOnce = (runs: number) =>
  runs === 1 ? "one run at a time" : `${runs.toLocaleString("en-US")} runs at once`;

const versus = <const Name extends string>(peers: Name[], bound: number) =>
  (["troupe-closure", "troupe-module"] as const).map(
    (subject) => ({ subject, peers, goal: "at_least", bound }) as const,
  );

function durableRow(runs: number, bound: number): Row {
  return defineRow({
    id: `runs-durable-${runs}`,
    title: `Tool nodes, durable, ${atOnce(runs)}`,
    note: 'LangGraph: SqliteSaver in WAL mode with synchronous=FULL, and durability "async".',
    unit: "runs/s",
    size: batch(runs),
    contenders: { ...troupe, langgraph },
    targets: versus(["langgraph"], bound),
    measure: async (library, scale) => runsPerSecond(await library.runner("durable"), scale),
  });
}

function memoryRow(runs: number): Row {
  return defineRow({
    id: `runs-memory-${runs}`,
    title: `Tool nodes, in memory, ${atOnce(runs)}`,
    note: "Troupe keeps its journal in memory. The peers keep no record of a run.",
    unit: "runs/s",
    size: batch(runs),
    contenders: { ...troupe, mastra, langgraph },
    targets: versus(["mastra", "langgraph"], 3),
    measure: async (library, scale) => runsPerSecond(await library.runner("memory"), scale),
  });
}

export const runRows = [
  durableRow(100, 10),
  durableRow(1000, 10),
  durableRow(1, 1.5),
  memoryRow(100),
  memoryRow(1000),
];
