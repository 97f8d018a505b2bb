import { type BudgetFlags, budgetFrom } from "../budget-flags.ts";
import { conduct, replyFor } from "../conduct.ts";
import type { Flags } from "../flags.ts";
import { note } from "../output.ts";
import type { Reply } from "../reply.ts";
import { RunView } from "../run-view.ts";
import { withRun } from "../session.ts";
import { settingsFor } from "../settings.ts";

interface AnswerFlags extends Flags, BudgetFlags {
  readonly call?: string;
  readonly feedback?: string;
  readonly force?: boolean;
}

export const approve = (flags: AnswerFlags, prefix: string) => answer("approve", flags, prefix);
export const reject = (flags: AnswerFlags, prefix: string) => answer("reject", flags, prefix);

async function answer(verb: "approve" | "reject", flags: AnswerFlags, prefix: string): Promise<Reply> {
  const { call, feedback, force } = flags;
  const settings = await settingsFor(flags);
  return withRun(settings, prefix, async (engine, runId) => {
    const given = { call, feedback, force, budget: budgetFrom(flags) };
    const result = await engine.show(runId);
    const open = [...result.approvals, ...result.in_doubt];
    if (open.some(({ id }) => call === undefined || id === call)) {
      return conduct(engine, {
        begin: (options) => engine[verb](runId, { ...options, ...given }),
        resumes: runId,
        flags,
        settings,
      });
    }
    const view = await RunView.read(engine, runId);
    // The engine words the refusal of a question that was never asked.
    if (call === undefined ? view.answered.size === 0 : !view.answered.has(call))
      await engine[verb](runId, given);
    note("Nothing changed: that was answered before, and the first answer stands.\n\n");
    return replyFor(result, view, { flags, settings });
  });
}
