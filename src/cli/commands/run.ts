import { readBudget } from "../../engine/budget.ts";
import { InputError } from "../../protocol/errors.ts";
import { type BudgetFlags, budgetFrom } from "../budget-flags.ts";
import { conduct } from "../conduct.ts";
import type { Flags } from "../flags.ts";
import { type InputFlags, inputFrom } from "../input.ts";
import { readPlanFile } from "../plan-file.ts";
import type { Reply } from "../reply.ts";
import { withEngine } from "../session.ts";
import { settingsFor } from "../settings.ts";

/** All that can be refused is refused before the engine opens, since that creates the store. */
export async function run(flags: Flags & InputFlags & BudgetFlags, file: string): Promise<Reply> {
  const settings = await settingsFor(flags);
  const prepared = await readPlanFile(file, settings);
  const { plan, missingKeys } = prepared;
  const input = await inputFrom(flags);
  if (missingKeys.length > 0)
    throw new InputError(
      file,
      missingKeys.map((problem) => `${problem} The flags for that are --base-url and --model.`),
    );
  const budget = readBudget(budgetFrom(flags), {}, prepared, file);
  return withEngine(settings, (engine) =>
    conduct(engine, {
      begin: (options) => engine.start(plan, { ...options, input, budget, source: file }),
      flags,
      settings,
    }),
  );
}
