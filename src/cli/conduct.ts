import type { Engine, Run, RunOptions } from "../engine/api.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { RunResult, RunStatus } from "../protocol/result.ts";
import { dieOf } from "./exit.ts";
import type { Flags } from "./flags.ts";
import { note } from "./output.ts";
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
export async function conduct(
  engine: Engine,
  { begin, resumes, flags, settings, more }: Engagement,
): Promise<Required<Reply> & { json: RunResult }> {
  const progress = await openProgress();
  let view = resumes === undefined ? undefined : await RunView.read(engine, resumes);
  const beginning = begin({ onDelta: progress.streams ? (delta) => view?.hear(delta) : undefined });
  pauseOnSignal(
    beginning,
    (run_id) => resumeCommand({ run_id, task_id: view?.state.start.plan.task_id ?? "" }, flags),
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
  const result = await run.result;
  // The journal of a run in memory ends with this process, so no later command can find it.
  const hints = storeOf(settings) === "memory" ? [] : nextSteps(result, flags, more);
  if (flags.json && result.status === "paused" && hints.length > 0) note(`${hintLines(hints, plain)}\n`);
  return {
    json: result,
    text: (paint) => report(result, seen, { nodes: seen.nodes.filter(({ final }) => final), hints }, paint),
    exitCode: EXIT_BY_STATUS[result.status],
  };
}

function nextSteps(result: RunResult, flags: Flags, more: Engagement["more"]): Hint[] {
  return [
    ...hintsFor(result, flags),
    { purpose: "See every output", command: readCommand(["show", result.run_id], flags) },
    ...(more && result.status === "succeeded" ? more(result.run_id) : []),
  ];
}

/** The first signal pauses the run. The second does not wait for that: the journal is safe at any moment. */
function pauseOnSignal(
  beginning: Promise<Run>,
  commandFor: (runId: string) => string,
  { json = false }: Flags,
): void {
  let run: Run | undefined;
  let signalled = false;
  // Whoever awaits the run reports its failures.
  beginning.then(
    (begun) => (run = begun),
    () => {},
  );
  const onSignal = (signal: NodeJS.Signals) => {
    if (signalled) {
      const mend = run ? `Carry on with: ${commandFor(run.run_id)}` : 'See "troupe runs".';
      return void dieOf(signal, new TroupeError("interrupted", `stopped at once. ${mend}`), json);
    }
    signalled = true;
    note("Pausing. Press Ctrl-C again to stop at once.\n");
    beginning.then((begun) => begun.pause()).catch(() => {});
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
}
