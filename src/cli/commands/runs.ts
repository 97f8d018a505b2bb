import type { RunSummary } from "../../protocol/result.ts";
import type { Flags } from "../flags.ts";
import { dateTime } from "../render/amounts.ts";
import { aligned, headOf } from "../render/columns.ts";
import { commandLine } from "../render/hints.ts";
import { type Paint, STATUS_STYLE } from "../render/paint.ts";
import { oneLine } from "../render/text.ts";
import type { Reply } from "../reply.ts";
import { storeOf, withStoredRuns } from "../session.ts";
import { settingsForReading } from "../settings.ts";

/** What is left of 80 columns. */
const TASK_WIDTH = 32;

export async function runs(flags: Flags & { readonly limit?: number }): Promise<Reply> {
  const settings = await settingsForReading(flags);
  const found = await withStoredRuns(settings, (engine) => engine.runs({ limit: flags.limit }));
  const none = `There are no runs in ${oneLine(storeOf(settings))}. For a first one, try: ${commandLine(["demo"], { store: flags.store })}`;
  return { json: found, text: (paint) => (found.length > 0 ? listOf(found, paint) : none) };
}

function listOf(found: readonly RunSummary[], paint: Paint): string {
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
