import type { Flags } from "../flags.ts";
import type { Reply } from "../reply.ts";
import { RunView } from "../run-view.ts";
import { withRun } from "../session.ts";
import { settingsForReading } from "../settings.ts";

export async function show(flags: Flags, prefix: string): Promise<Reply> {
  return withRun(await settingsForReading(flags), prefix, async (engine, runId): Promise<Reply> => {
    const result = await engine.show(runId);
    if (flags.json) return { json: result };
    const view = await RunView.read(engine, runId);
    const { fullReport } = await import("../render/full-report.ts");
    return { text: (paint) => fullReport(result, view, flags, paint) };
  });
}
