import type { Flags } from "../flags.ts";
import { commandLine } from "../render/hints.ts";
import { oneLine } from "../render/text.ts";
import type { Reply } from "../reply.ts";
import { storeOf, withStoredRuns } from "../session.ts";
import { settingsForReading } from "../settings.ts";

export async function runs(flags: Flags & { readonly limit?: number }): Promise<Reply> {
  const settings = await settingsForReading(flags);
  const found = await withStoredRuns(settings, (engine) => engine.runs({ limit: flags.limit }));
  if (flags.json) return { json: found };
  if (found.length === 0) {
    const demo = commandLine(["demo"], { store: settings.options.store });
    return {
      text: () => `There are no runs in ${oneLine(storeOf(settings))}. For a first one, try: ${demo}`,
    };
  }
  const { runList } = await import("../render/run-list.ts");
  return { text: (paint) => runList(found, paint) };
}
