// What `--schedules` measures and prints.
import fc from "fast-check";
import { describeMachine } from "../harness/machine.ts";
import { bugs } from "./bugs.ts";
import { RUNS, type Score, score } from "./score.ts";
import { searchers } from "./searchers.ts";
import { schedulesASecond } from "./speed.ts";

const TARGET_A_SECOND = 1000;
const HEADINGS = ["searches", "seeds", "median runs", "length", "replayed", "alarms"];

const percent = (share: number | null, digits = 0) =>
  share === null ? "-" : `${(100 * share).toFixed(digits)}%`;
const line = (name: string, cells: readonly (string | number)[]) =>
  name.padEnd(34) + cells.map((cell) => String(cell).padStart(13)).join("");

function cellsOf(one: Score): (string | number)[] {
  return [
    `${one.found} of ${one.searches}`,
    percent(one.share_of_seeds, 1),
    one.median_runs ?? `over ${RUNS}`,
    one.median_length ?? "-",
    percent(one.replay_rate),
    one.alarms,
  ];
}

/** Says whether every failure replayed and no alarm was false. */
export async function reportSchedules({ quick, json }: { quick: boolean; json: boolean }): Promise<boolean> {
  const effort = quick ? { searches: 3, twinRuns: 20 } : { searches: 15, twinRuns: 100 };
  const print = json ? console.error : console.log;
  const machine = describeMachine();
  print(
    `${machine.cores} cores of ${machine.cpu}, node ${process.versions.node}, fast-check ${fc.__version}`,
  );
  print(
    `Up to ${effort.searches} searches of ${RUNS} runs for each bug, and ${effort.twinRuns} runs of its twin.`,
  );

  const speed = Math.round(await schedulesASecond(quick ? 100 : 500));
  const rows = [];
  for (const bug of bugs) {
    print(`\n${line(bug.name, HEADINGS)}`);
    for (const [searcher, search] of Object.entries(searchers)) {
      const row = { bug: bug.name, searcher, ...(await score(bug, search, effort)) };
      rows.push(row);
      print(line(`  ${searcher}`, cellsOf(row)));
    }
  }
  const verdict = speed >= TARGET_A_SECOND ? "met" : "MISSED";
  print(`\nSimulated standard plan: ${speed} schedules a second, target ≥ ${TARGET_A_SECOND}, ${verdict}`);
  if (json) console.log(JSON.stringify({ machine, quick, rows, schedules_a_second: speed }, null, 2));
  return rows.every((row) => row.alarms === 0 && (row.replay_rate ?? 1) === 1);
}
