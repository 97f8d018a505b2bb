import { inspect } from "node:util";
import { TroupeError } from "../protocol/errors.ts";
import type { Finding } from "../runtime/simulation/finding.ts";
import type { SimulateOptions } from "./simulate.ts";

const LINE_LENGTH = 140;
/** A long schedule is printed as this many steps from each end, and the faults between. */
const [HEAD, TAIL] = [10, 40];

const HEADINGS: Partial<Record<Finding["code"], string>> = {
  livelock: "Its last steps:",
  nondeterminism: "The schedule:",
};

export interface Evidence {
  readonly finding: Finding;
  readonly runs: number;
  /** What `simulate` needs to fail the same way. */
  readonly options: SimulateOptions & { readonly seed: number };
  /** Whether it takes two runs to show. */
  readonly leaks: boolean;
  readonly schedule: readonly string[];
  readonly choices: readonly string[];
  /** The `source` is code that makes the value. */
  readonly input?: { readonly value: unknown; readonly source: string };
}

/** What `explore` rejects with. */
export class ScheduleFailure extends TroupeError {
  override name = "ScheduleFailure";
  declare readonly code: Finding["code"];
  /** With the same faults and threads, `simulate` fails again on this seed. */
  readonly seed: number;
  /** The shrunk run, a step a line. */
  readonly schedule: readonly string[];
  /** Give these to `simulate` beside the seed to repeat the shrunk run itself. */
  readonly choices: readonly string[];
  /** The line that repeats the failure. */
  readonly replay: string;
  /** How many runs it took to find. */
  readonly runs: number;
  /** The shrunk input, where fast-check made them. */
  readonly input: unknown;

  constructor({ finding, runs, options, leaks, schedule, choices, input }: Evidence) {
    const scenario = input ? `(system) => scenario(system, ${input.source})` : "scenario";
    const replay = leaks
      ? `await explore(${scenario}, ${literal({ ...options, runs: 8 })});`
      : `await simulate(${scenario}, ${literal(options)});`;
    const lines = schedule.map((line) =>
      line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH - 3)}...` : line,
    );
    const text = [
      finding.message.trimEnd(),
      "",
      `Found in run ${runs}, with seed ${options.seed}. ${HEADINGS[finding.code] ?? "The shrunk schedule:"}`,
      ...formatSchedule(lines),
      "",
      ...(input ? [`Input: ${input.source}`] : []),
      `Replay: ${replay}`,
    ];
    super(finding.code, text.join("\n"), { cause: finding.cause });
    this.seed = options.seed;
    this.schedule = lines;
    this.choices = choices;
    this.replay = replay;
    this.runs = runs;
    this.input = input?.value;
    // They stand in the message, and a test runner would print them again in full.
    for (const field of ["schedule", "choices"]) Object.defineProperty(this, field, { enumerable: false });
  }
}

export function formatSchedule(lines: readonly string[]): string[] {
  if (lines.length === 0) return ["  (it fails before any message is handled)"];
  const isShown = (at: number) => at < HEAD || at >= lines.length - TAIL || lines[at]?.startsWith("fault:");
  const width = String(lines.length).length + 2;
  return lines.flatMap((line, at) =>
    isShown(at)
      ? [`${String(at + 1).padStart(width)}. ${line}`]
      : isShown(at - 1)
        ? [`${"".padStart(width)}  ...`]
        : [],
  );
}

function literal(value: unknown): string {
  return inspect(value, {
    depth: null,
    breakLength: Infinity,
    compact: true,
    maxArrayLength: null,
    maxStringLength: null,
  });
}
