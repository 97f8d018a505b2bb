import { InputError } from "../../protocol/errors.ts";
import { conduct } from "../conduct.ts";
import type { Flags } from "../flags.ts";
import { type InputFlags, inputFrom } from "../input.ts";
import { readPlanFile } from "../plan-file.ts";
import type { Reply } from "../reply.ts";
import { withEngine } from "../session.ts";
import { settingsFor } from "../settings.ts";

/** All that can be refused is refused before the engine opens, since that creates the store. */
export async function run(flags: Flags & InputFlags, file: string): Promise<Reply> {
  const settings = await settingsFor(flags);
  const { plan, missingKeys } = await readPlanFile(file, settings);
  const input = await inputFrom(flags);
  if (missingKeys.length > 0)
    throw new InputError(
      file,
      missingKeys.map((problem) => `${problem} The flags for that are --base-url and --model.`),
    );
  return withEngine(settings, (engine) =>
    conduct(engine, {
      begin: (options) => engine.start(plan, { ...options, input, source: file }),
      flags,
      settings,
    }),
  );
}
