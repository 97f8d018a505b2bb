import type { Flags } from "../flags.ts";
import { note } from "../output.ts";
import { outcomeOf } from "../render/report.ts";
import { EXIT, type Reply } from "../reply.ts";
import { RunView } from "../run-view.ts";
import { withRun } from "../session.ts";
import { settingsForReading } from "../settings.ts";

export async function cancel(flags: Flags, prefix: string): Promise<Reply> {
  return withRun(await settingsForReading(flags), prefix, async (engine, runId) => {
    if ((await engine.show(runId)).status === "running") note("Asking the process that runs it to stop.\n");
    const result = await engine.cancel(runId);
    const view = await RunView.read(engine, runId);
    const cancelled = result.status === "cancelled";
    if (!cancelled) note("Nothing changed: the run had already ended.\n");
    return {
      json: result,
      text: (paint) => outcomeOf(result, view, paint),
      exitCode: cancelled ? EXIT.ok : EXIT.failed,
    };
  });
}
