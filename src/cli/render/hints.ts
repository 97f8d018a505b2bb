import type { RunResult } from "../../protocol/result.ts";
import { DEMO_PLAN } from "../demo/plan.ts";
import { type Flags, wordsOf } from "../flags.ts";
import type { Paint } from "./paint.ts";
import { shellWord } from "./text.ts";

/** Something to type next. */
export interface Hint {
  readonly purpose: string;
  readonly command: string;
}

/** Under `npx` or `npm start`, the user's shell has no `troupe` of its own. */
const PROGRAM = process.env["npm_command"] ? "npx troupe" : "troupe";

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
export function hintsFor(result: RunResult, flags: Flags): Hint[] {
  const { run_id, status, in_doubt } = result;
  if (in_doubt.length > 0) {
    const calls = in_doubt.length === 1 ? "the call" : "the calls";
    return [
      { purpose: `Make ${calls} again`, command: commandLine(["approve", run_id], flags) },
      { purpose: `Or fail ${calls}`, command: commandLine(["reject", run_id], flags) },
    ];
  }
  if (status === "paused") return [{ purpose: "Carry on", command: resumeCommand(result, flags) }];
  if (status === "failed") return [{ purpose: "Retry what failed", command: resumeCommand(result, flags) }];
  if (status === "running")
    return [{ purpose: "Follow it", command: readCommand(["events", run_id, "--follow"], flags) }];
  return [];
}

export function hintLines(hints: readonly Hint[], paint: Paint): string {
  const width = Math.max(0, ...hints.map(({ purpose }) => purpose.length));
  return hints
    .map(({ purpose, command }) => `${`${purpose}:`.padEnd(width + 1)}  ${paint("cyan", command)}`)
    .join("\n");
}
