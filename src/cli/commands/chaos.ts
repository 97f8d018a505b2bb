import type { ChaosReport } from "../../testing/chaos/report.ts";
import { searchPlan } from "../../testing/chaos/search-plan.ts";
import { faultsFrom } from "../fault-flag.ts";
import type { Flags } from "../flags.ts";
import { type InputFlags, inputFrom } from "../input.ts";
import { readPlanFile } from "../plan-file.ts";
import { chaosReport } from "../render/chaos-report.ts";
import { commandLine } from "../render/hints.ts";
import { EXIT, type Reply } from "../reply.ts";
import { searchProgress } from "../search-progress.ts";
import { settingsFor } from "../settings.ts";

interface ChaosFlags extends Flags, InputFlags {
  readonly runs: number;
  readonly seed: number;
  readonly faults?: string;
}

const EXIT_BY_VERDICT: Readonly<Record<ChaosReport["verdict"], number>> = {
  sound: EXIT.ok,
  findings: EXIT.failed,
  incomplete: EXIT.paused,
};

export async function chaos(flags: ChaosFlags, file: string): Promise<Reply> {
  const faults = faultsFrom(flags.faults);
  const settings = await settingsFor(flags);
  const { plan } = await readPlanFile(file, settings);
  const input = await inputFrom(flags);
  const progress = searchProgress();
  const stopping = new AbortController();
  let listening: unknown;
  const report = await searchPlan(plan, {
    config: settings.options,
    input,
    runs: flags.runs,
    seed: flags.seed,
    faults,
    signal: stopping.signal,
    onProgress(made, planned) {
      // Not before the calm run has ended: a tool that spins would keep a handler from ever being called.
      listening ??= process.once("SIGINT", () => stopping.abort());
      progress.show(made, planned);
    },
  }).finally(() => progress.stop());

  const replay = (seed: number | null) => replayCommand(seed ?? flags.seed, flags, file);
  const { failure } = report;
  return {
    json: { ...report, failure: failure && { ...failure, replay: replay(failure.seed) } },
    text: (paint) => chaosReport(report, replay, paint),
    exitCode: EXIT_BY_VERDICT[report.verdict],
  };
}

function replayCommand(seed: number, flags: ChaosFlags, file: string): string {
  const own = { seed, runs: 1, faults: flags.faults, input: flags.input, "input-file": flags.inputFile };
  const words = Object.entries(own).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, String(value)],
  );
  return commandLine(["chaos", file, ...words], flags);
}
