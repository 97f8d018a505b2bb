import { readText } from "../../engine/load-plan.ts";
import { type BudgetFlags, budgetFrom } from "../budget-flags.ts";
import { conduct } from "../conduct.ts";
import type { Flags } from "../flags.ts";
import { valueFrom } from "../input.ts";
import type { Reply } from "../reply.ts";
import { withRun } from "../session.ts";
import { settingsFor } from "../settings.ts";

interface ForkFlags extends Flags, BudgetFlags {
  readonly from: string;
  readonly setPrompt?: string;
  readonly setPromptFile?: string;
  readonly setModel?: string;
  readonly setArgs?: string;
  readonly setArgsFile?: string;
  readonly setOutput?: string;
  readonly setOutputFile?: string;
  readonly force?: boolean;
}

export async function fork(flags: ForkFlags, prefix: string): Promise<Reply> {
  const { from, force, setPrompt, setPromptFile } = flags;
  const settings = await settingsFor(flags);
  const edits = {
    prompt: setPromptFile === undefined ? setPrompt : await readText(setPromptFile),
    model: flags.setModel,
    args: await valueFrom("--set-args", flags.setArgs, flags.setArgsFile),
    output: await valueFrom("--set-output", flags.setOutput, flags.setOutputFile),
    budget: budgetFrom(flags),
  };
  return withRun(settings, prefix, (engine, runId) =>
    conduct(engine, {
      begin: (options) => engine.fork(runId, { ...options, ...edits, from, force }),
      flags,
      settings,
    }),
  );
}
