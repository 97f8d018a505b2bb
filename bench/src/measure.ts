// One measurement of one contender, in a process of its own. It also runs by hand, as under a profiler:
//   node --cpu-prof bench/dist/measure.js ping-pong troupe [--quick] [--window-ms 5000]
import { parseArgs } from "node:util";
import { explain, type Outcome } from "./harness/outcome.ts";
import { rows } from "./rows/index.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { quick: { type: "boolean", default: false }, "window-ms": { type: "string" } },
});
const [id, contender = ""] = positionals;
const row = rows.find((candidate) => candidate.id === id);
if (!row?.contenders.includes(contender)) {
  console.error("Usage: measure.js ROW CONTENDER [--quick] [--window-ms N]");
  for (const known of rows) console.error(`  ${known.id}: ${known.contenders.join(", ")}`);
  process.exit(2);
}

// Peers read these as they load.
Object.assign(process.env, {
  MASTRA_TELEMETRY_DISABLED: "1",
  LANGSMITH_TRACING: "false",
  LANGSMITH_TRACING_V2: "false",
  LANGCHAIN_TRACING_V2: "false",
  LANGCHAIN_TRACING: "",
});

/** Exiting ends the contender's actors and threads, so no workload needs to tidy up. */
function finish(outcome: Outcome): never {
  console.log(JSON.stringify(outcome));
  process.exit(outcome.status === "failed" ? 1 : 0);
}

process.on("uncaughtException", (error) => finish(explain(error)));
process.on("beforeExit", () => finish({ status: "failed", reason: "stalled with its work unfinished" }));

const size = values.quick ? row.size.quick : row.size.full;
const windowMs = Number(values["window-ms"] ?? (values.quick ? 150 : 300));
finish({ status: "measured", value: await row.measure(contender, { size, windowMs }) });
