import type { RunResult } from "../../protocol/result.ts";
import { capsReached, raisingWords } from "../caps.ts";
import { DEMO_PLAN } from "../demo/plan.ts";
import { type Flags, wordsOf } from "../flags.ts";
import type { RunView } from "../run-view.ts";
import type { Paint } from "./paint.ts";
import { shellWord } from "./text.ts";

/** Something to type next. */
export interface Hint {
  readonly purpose: string;
  readonly command: string;
}

/** Under `npx` or `npm start`, the user's shell has no `troupe`. Without `--no`, npx might fetch a stranger's. */
const PROGRAM = process.env["npm_command"] ? "npx --no troupe" : "troupe";

export function commandLine(words: readonly string[], flags: Flags): string {
  return [PROGRAM, ...[...words, ...wordsOf(flags)].map(shellWord)].join(" ");
}

/** A command that only reads needs to find the store, and no more. */
export function readCommand(words: readonly string[], { store, config }: Flags): string {
  return commandLine(words, store === undefined ? { config } : { store });
}

/** Only `demo` has the scripted model that its plan was written for. */
export function resumeCommand(
  { run_id, task_id }: Pick<RunResult, "run_id" | "task_id">,
  flags: Flags,
): string {
  return commandLine(
    task_id === DEMO_PLAN.task_id ? ["demo", "--resume", run_id] : ["resume", run_id],
    flags,
  );
}

/** The commands that would move a run on. */
export function hintsFor(result: RunResult, view: RunView, flags: Flags): Hint[] {
  const { run_id, status } = result;
  const needs = status === "paused" ? [...answerHints(result, flags), ...capHints(result, view, flags)] : [];
  if (needs.length > 0) return needs;
  if (status === "paused") return [{ purpose: "Carry on", command: resumeCommand(result, flags) }];
  if (status === "failed") return [{ purpose: "Retry what failed", command: resumeCommand(result, flags) }];
  if (status === "running")
    return [{ purpose: "Follow it", command: readCommand(["events", run_id, "--follow"], flags) }];
  return [];
}

/** An answer that names its question can be typed twice without answering the next one unseen. */
function answerHints({ run_id, approvals, in_doubt }: RunResult, flags: Flags): Hint[] {
  const [first, ...others] = [...approvals, ...in_doubt];
  if (!first) return [];
  const [yes, no] =
    approvals.length > 0 ? ["Approve", "Or reject"] : ["Make the call again", "Or fail the call"];
  const which = others.length > 0 ? " (the first)" : "";
  const answer = (verb: string) => commandLine([verb, run_id, "--call", first.id], flags);
  return [
    { purpose: yes + which, command: answer("approve") },
    { purpose: no + which, command: answer("reject") },
    ...(others.length > 0
      ? [{ purpose: "Approve all", command: commandLine(["approve", run_id], flags) }]
      : []),
  ];
}

function capHints({ run_id, over_budget }: RunResult, view: RunView, flags: Flags): Hint[] {
  if (over_budget.length === 0) return [];
  const raises = capsReached(over_budget, view).flatMap(raisingWords);
  return [{ purpose: "Go on with a higher cap", command: commandLine(["resume", run_id, ...raises], flags) }];
}

export function hintLines(hints: readonly Hint[], paint: Paint): string {
  const width = Math.max(0, ...hints.map(({ purpose }) => purpose.length));
  return hints
    .map(({ purpose, command }) => `${`${purpose}:`.padEnd(width + 1)}  ${paint("cyan", command)}`)
    .join("\n");
}
