// The command: picks rows, measures them and prints the report.
import { parseArgs } from "node:util";
import { describeMachine } from "./harness/machine.ts";
import { formatMachine, formatRow } from "./harness/report.ts";
import { sample } from "./harness/sample.ts";
import { judge } from "./harness/verdict.ts";
import { rows } from "./rows/index.ts";

const USAGE = `Usage: npm run bench -- [options]
  --quick           Smaller sizes, shorter timings and one repeat
  --only PATTERN    Rows whose id matches this regular expression
  --contender NAME  One contender and its forms: "troupe" also picks "troupe-module"
  --repeats N       Measurements behind each median (default 3)
  --schedules       Instead of the rows: how explore does on classic bugs, beside fast-check
  --json            One JSON value on standard output
Rows: ${rows.map((row) => row.id).join(", ")}`;

function refuse(reason: string): never {
  console.error(`${reason}\n\n${USAGE}`);
  process.exit(2);
}

function readOptions() {
  try {
    const { values } = parseArgs({
      options: {
        quick: { type: "boolean", default: false },
        only: { type: "string", default: "" },
        contender: { type: "string" },
        repeats: { type: "string" },
        schedules: { type: "boolean", default: false },
        json: { type: "boolean", default: false },
      },
    });
    const repeats = Number(values.repeats ?? (values.quick ? 1 : 3));
    if (!Number.isInteger(repeats) || repeats < 1) throw new Error("--repeats takes a whole number above 0.");
    return { ...values, repeats, only: new RegExp(values.only) };
  } catch (error) {
    return refuse(error instanceof Error ? error.message : String(error));
  }
}

const { quick, only, contender, repeats, schedules, json } = readOptions();
if (schedules) {
  const { reportSchedules } = await import("./schedules/report.ts");
  const isSound = await reportSchedules({ quick, json });
  // Exiting at once could cut short a report on its way down a pipe.
  await new Promise((resolve) => process.stdout.write("", resolve));
  process.exit(isSound ? 0 : 1);
}

const isWanted = (name: string) => contender === undefined || `${name}-`.startsWith(`${contender}-`);
const chosen = rows
  .filter((row) => only.test(row.id))
  .map((row) => ({ row, names: row.contenders.filter(isWanted) }))
  .filter(({ names }) => names.length > 0);
if (chosen.length === 0) refuse("No row matches.");

const machine = describeMachine();
if (!json) console.log(formatMachine(machine, { quick, repeats }));

const results = chosen.map(({ row, names }) => {
  const result = judge(row, sample(row, names, { quick, repeats }));
  if (json) console.error(`Measured ${row.id}`);
  else console.log(formatRow(result));
  return result;
});
if (json) console.log(JSON.stringify({ machine, quick, repeats, rows: results }, null, 2));

// A missed target is a finding. Only a broken measurement fails the command.
const isBroken = results.some((row) => Object.values(row.figures).some(({ status }) => status === "failed"));
if (isBroken) process.exitCode = 1;
