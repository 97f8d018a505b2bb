import { messageOf, TroupeError } from "../../protocol/errors.ts";

/** Why a run of a scenario counts as failed. */
export interface Finding {
  readonly code: "failed" | "deadlock" | "livelock" | "lost_message" | "nondeterminism";
  readonly message: string;
  readonly cause?: unknown;
}

/** An error that nobody caught would end a real process. It is likely the cause of a hang, unless a hang made it. */
export function withStrays(finding: Finding | undefined, strays: readonly unknown[]): Finding | undefined {
  const causes = finding ? strays.filter((stray) => !(stray instanceof TroupeError)) : strays;
  if (finding?.code === "failed" || causes.length === 0) return finding;
  return { code: "failed", message: `Nothing caught this: ${messageOf(causes[0])}`, cause: causes[0] };
}
