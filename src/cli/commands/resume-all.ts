import type { Run } from "../../engine/api.ts";
import { toFailure } from "../../protocol/errors.ts";
import type { RunResult } from "../../protocol/result.ts";
import type { Flags } from "../flags.ts";
import { note } from "../output.ts";
import { pauseOnSignal } from "../pause-on-signal.ts";
import { usageInBrief } from "../render/amounts.ts";
import { hintLines, readCommand } from "../render/hints.ts";
import { STATUS_STYLE } from "../render/paint.ts";
import { paragraphs } from "../render/report.ts";
import { oneLine } from "../render/text.ts";
import { EXIT, type Reply } from "../reply.ts";
import { withStoredRuns } from "../session.ts";
import { settingsFor } from "../settings.ts";

export async function resumeAll(flags: Flags): Promise<Reply> {
  return withStoredRuns(await settingsFor(flags), async (engine) => {
    const paused = (await engine.runs()).filter(({ status }) => status === "paused");
    const beginning = engine.resumeAll();
    pauseOnSignal(
      beginning.then(({ resumed }) => resumed),
      () => 'See "troupe runs".',
      flags,
    );
    const begun = await beginning;
    const resumed = await Promise.all(begun.resumed.map(seeThrough));
    const refused = begun.refused.map(({ run_id, error }) => ({ run_id, error: toFailure(error) }));
    const tried = new Set([...resumed, ...refused].map(({ run_id }) => run_id));
    const waiting = paused.map(({ run_id }) => run_id).filter((id) => !tried.has(id));

    const unfinished = [
      ...resumed.filter(({ status }) => status !== "succeeded").map(({ run_id }) => run_id),
      ...waiting,
    ];
    const hints = unfinished
      .slice(0, 1)
      .map((id) => ({ purpose: "See why", command: readCommand(["show", id], flags) }));
    return {
      json: { resumed, refused, waiting },
      text: (paint) => {
        const lines = [
          ...resumed.map(
            ({ run_id, status, usage }) =>
              `${run_id}  ${paint(STATUS_STYLE[status], status)} (${usageInBrief(usage)})`,
          ),
          ...refused.map(
            ({ run_id, error }) =>
              `${run_id}  ${paint("red", "not resumed:")} ${oneLine(error.message.replace(`run ${run_id}:`, ""))}`,
          ),
          ...waiting.map((id) => `${id}  ${paint("yellow", "waits")} for an answer or a higher cap`),
        ];
        return paragraphs([lines.join("\n") || "There is no run to resume.", hintLines(hints, paint)]);
      },
      exitCode: exitCodeOf(resumed, refused.length + unfinished.length),
    };
  });
}

async function seeThrough({ run_id, result }: Run): Promise<RunResult> {
  note(`Resuming ${run_id}\n`);
  return result;
}

function exitCodeOf(results: readonly RunResult[], unfinished: number): number {
  if (results.some(({ status }) => status === "failed" || status === "cancelled")) return EXIT.failed;
  return unfinished > 0 ? EXIT.paused : EXIT.ok;
}
