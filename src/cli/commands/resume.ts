import { TroupeError } from "../../protocol/errors.ts";
import { type BudgetFlags, budgetFrom } from "../budget-flags.ts";
import { conduct } from "../conduct.ts";
import type { Flags } from "../flags.ts";
import type { Reply } from "../reply.ts";
import { withRun } from "../session.ts";
import { settingsFor } from "../settings.ts";
import { resumeAll } from "./resume-all.ts";

interface ResumeFlags extends Flags, BudgetFlags {
  readonly all?: boolean;
  readonly force?: boolean;
}

export async function resume(flags: ResumeFlags, prefix?: string): Promise<Reply> {
  const { all = false, force } = flags;
  if (all === (prefix !== undefined))
    throw new TroupeError("bad_usage", "name one run to resume, or else give --all.");
  if (prefix === undefined) return resumeAll(flags);
  const settings = await settingsFor(flags);
  return withRun(settings, prefix, (engine, runId) =>
    conduct(engine, {
      begin: (options) => engine.resume(runId, { ...options, force, budget: budgetFrom(flags) }),
      resumes: runId,
      flags,
      settings,
    }),
  );
}
