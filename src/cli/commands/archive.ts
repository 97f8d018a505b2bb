import { constants } from "node:buffer";
import { writeFile } from "node:fs/promises";
import { readArchive } from "../../engine/archive.ts";
import { readText } from "../../engine/load-plan.ts";
import { fieldOf, InputError, messageOf } from "../../protocol/errors.ts";
import type { Flags } from "../flags.ts";
import { hintLines, readCommand } from "../render/hints.ts";
import { jsonText, oneLine } from "../render/text.ts";
import type { Reply } from "../reply.ts";
import { withEngine, withRun } from "../session.ts";
import { settingsForReading } from "../settings.ts";

export async function exportRun(flags: Flags & { readonly out?: string }, prefix: string): Promise<Reply> {
  const { out: file } = flags;
  const archive = await withRun(await settingsForReading(flags), prefix, (engine, runId) =>
    engine.export(runId),
  );
  if (file === undefined) return { text: () => jsonText(archive) };
  await writeFile(file, `${jsonText(archive)}\n`, { flag: "wx" }).catch((error: unknown) => {
    const exists = fieldOf(error, "code") === "EEXIST";
    throw new InputError(file, [
      exists ? "it exists already. Name a new file." : `cannot be written: ${messageOf(error)}.`,
    ]);
  });
  const { run_id } = archive;
  return { json: { run_id, file }, text: () => `Exported run ${run_id} to ${oneLine(file)}.` };
}

export async function importRun(flags: Flags, file: string): Promise<Reply> {
  const archive = parse(await readText(file, constants.MAX_STRING_LENGTH), file);
  // Refused before the engine opens, since that creates the store.
  readArchive(archive, file);
  const result = await withEngine(await settingsForReading(flags), (engine) =>
    engine.import(archive, { source: file }),
  );
  const hint = { purpose: "See it", command: readCommand(["show", result.run_id], flags) };
  return {
    json: result,
    text: (paint) => `Imported run ${result.run_id} (${result.status}).\n${hintLines([hint], paint)}`,
  };
}

function parse(text: string, file: string): unknown {
  const refuse = (why: string) => new InputError(file, [`${why}. Give a file that "troupe export" wrote.`]);
  let archive: unknown;
  try {
    archive = JSON.parse(text);
  } catch {
    throw refuse("it is not whole JSON");
  }
  if (fieldOf(archive, "troupe_run") === undefined) throw refuse("it is not an exported run");
  return archive;
}
