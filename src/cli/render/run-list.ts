import type { RunSummary } from "../../protocol/result.ts";
import { dateTime } from "./amounts.ts";
import { aligned, headOf } from "./columns.ts";
import { type Paint, STATUS_STYLE } from "./paint.ts";

/** What is left of 80 columns. */
const TASK_WIDTH = 32;

export function runList(found: readonly RunSummary[], paint: Paint): string {
  const heading = ["RUN", "STATUS", "STARTED", "TASK"].map((title) => paint("dim", title));
  const rows = found.map(({ run_id, status, started_at, task_id }) => [
    run_id,
    paint(STATUS_STYLE[status], status),
    dateTime(started_at),
    headOf(task_id, TASK_WIDTH),
  ]);
  return aligned([heading, ...rows])
    .map((line) => line.trimEnd())
    .join("\n");
}
