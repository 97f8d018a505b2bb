import type { Engine, Run, RunOptions } from "../engine/api.ts";
import type { RunResult, RunStatus } from "../protocol/result.ts";
import type { Flags } from "./flags.ts";
import { note } from "./output.ts";
import { pauseOnSignal } from "./pause-on-signal.ts";
import { openProgress } from "./progress.ts";
import { type Hint, hintLines, hintsFor, readCommand, resumeCommand } from "./render/hints.ts";
import { plain } from "./render/paint.ts";
import { report } from "./render/report.ts";
import { EXIT, type Reply } from "./reply.ts";
import { RunView } from "./run-view.ts";
import { storeOf } from "./session.ts";
import type { Settings } from "./settings.ts";

const EXIT_BY_STATUS: Readonly<Record<RunStatus, number>> = {
  succeeded: EXIT.ok,
  failed: EXIT.failed,
  cancelled: EXIT.failed,
  paused: EXIT.paused,
  running: EXIT.paused,
};

type RunReply = Required<Reply> & { readonly json: RunResult };

export interface Engagement {
  /** Starts the run, or resumes it. */
  readonly begin: (options: RunOptions) => Promise<Run>;
  /** The id of the run, if it is resumed. What it did before is not told again. */
  readonly resumes?: string;
  readonly flags: Flags;
  readonly settings: Settings;
  /** Further things to suggest once it has succeeded. */
  readonly more?: (runId: string) => Hint[];
}

/** Sees a run through to where it stops, showing its progress. */
export async function conduct(engine: Engine, engagement: Engagement): Promise<RunReply> {
  const { begin, resumes, flags } = engagement;
  const progress = await openProgress();
  let view = resumes === undefined ? undefined : await RunView.read(engine, resumes);
  const beginning = begin({ onDelta: progress.streams ? (delta) => view?.hear(delta) : undefined });
  pauseOnSignal(
    beginning.then((begun) => [begun]),
    ([begun]) =>
      begun
        ? `Carry on with: ${resumeCommand({ run_id: begun.run_id, task_id: view?.state.start.plan.task_id ?? "" }, flags)}`
        : 'See "troupe runs".',
    flags,
  );
  const run = await beginning;
  const seen = (view ??= await RunView.read(engine, run.run_id, 1));

  progress.start(run.run_id, seen);
  try {
    for await (const event of run.events({ from: seen.state.seq + 1 })) {
      seen.apply(event);
      progress.tell(event);
    }
  } finally {
    progress.stop();
  }
  return replyFor(await run.result, seen, engagement);
}

/** Says how a run stands, and what to type next. */
export function replyFor(
  result: RunResult,
  view: RunView,
  { flags, settings, more }: Omit<Engagement, "begin">,
): RunReply {
  // The journal of a run in memory ends with this process, so no later command can find it.
  const hints = storeOf(settings) === "memory" ? [] : nextSteps(result, view, flags, more);
  if (flags.json && result.status === "paused" && hints.length > 0) note(`${hintLines(hints, plain)}\n`);
  return {
    json: result,
    text: (paint) => report(result, view, { nodes: view.nodes.filter(({ final }) => final), hints }, paint),
    exitCode: EXIT_BY_STATUS[result.status],
  };
}

function nextSteps(result: RunResult, view: RunView, flags: Flags, more: Engagement["more"]): Hint[] {
  return [
    ...hintsFor(result, view, flags),
    { purpose: "See every output", command: readCommand(["show", result.run_id], flags) },
    ...(more && result.status === "succeeded" ? more(result.run_id) : []),
  ];
}
