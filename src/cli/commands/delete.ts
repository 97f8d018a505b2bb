import { TroupeError } from "../../protocol/errors.ts";
import type { Flags } from "../flags.ts";
import { counted } from "../render/amounts.ts";
import type { Reply } from "../reply.ts";
import { withRun, withStoredRuns } from "../session.ts";
import { settingsForReading } from "../settings.ts";

interface PruneFlags extends Flags {
  /** In milliseconds. */
  readonly olderThan?: number;
  readonly keep?: number;
}

export async function deleteRun(flags: Flags, prefix: string): Promise<Reply> {
  return withRun(await settingsForReading(flags), prefix, async (engine, runId) => {
    await engine.delete(runId);
    return { json: { deleted: [runId] }, text: () => `Deleted run ${runId}.` };
  });
}

export async function prune(flags: PruneFlags): Promise<Reply> {
  const { olderThan: olderThanMs, keep } = flags;
  if (olderThanMs === undefined && keep === undefined)
    throw new TroupeError("bad_usage", "say which runs to prune, as in --older-than 30d or --keep 100.");
  const deleted = await withStoredRuns(await settingsForReading(flags), (engine) =>
    engine.prune({ olderThanMs, keep }),
  );
  return { json: { deleted }, text: () => `Deleted ${counted(deleted.length, "ended run")}.` };
}
