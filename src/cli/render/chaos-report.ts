import { formatCount, quoteAll } from "../../plans/wording.ts";
import type { ChaosReport, Difference, Sighting, Weakness } from "../../testing/chaos/report.ts";
import { formatSchedule } from "../../testing/failure.ts";
import { counted } from "./amounts.ts";
import { headOf } from "./columns.ts";
import type { Paint } from "./paint.ts";
import { paragraphs } from "./report.ts";
import { jsonText, oneLine, printable } from "./text.ts";

const MOST_LISTED = 10;
const VALUE_WIDTH = 80;
const STEP_WIDTH = 140;

const WHY_FAKED = {
  io: "it starts real I/O or a real timer, which cannot be simulated",
  unstable:
    "it reads the clock, draws random numbers or keeps state. Use step.now, step.random and the board",
};

/** Gives the command that makes a seed's runs again. */
type Replay = (seed: number | null) => string;

/** The limits first, then advice, then what matters most: last, where the eye lands. */
export function chaosReport(report: ChaosReport, replay: Replay, paint: Paint): string {
  return paragraphs(
    [
      limitsOf(report),
      weaknessesOf(report, replay, paint),
      calmFailuresOf(report, paint),
      orderOf(report, replay, paint),
      failureOf(report, replay, paint),
      outcomeOf(report, paint),
    ].map((lines) => lines.join("\n")),
  );
}

function limitsOf({ faked_tools, not_simulated, left_to_chance }: ChaosReport): string[] {
  const lines = ["The model was scripted: its answers were made up, and no server was called."];
  if (faked_tools.length > 0) lines.push(`Faked for their side effects: ${quoteAll(faked_tools)}.`);
  for (const { name, why } of not_simulated) lines.push(`Faked ${quoteAll([name])}: ${WHY_FAKED[why]}.`);
  lines.push(
    lines.length > 1
      ? "The board writes and messages of what was faked were not exercised."
      : "No tool was faked.",
  );
  if (left_to_chance.length > 0)
    lines.push(
      `Not compared, for using the time, a random number or the run's id: ${quoteAll(left_to_chance)}, and whatever follows.`,
    );
  return lines.map(oneLine);
}

function weaknessesOf({ weaknesses, runs }: ChaosReport, replay: Replay, paint: Paint): string[] {
  const [first] = weaknesses;
  if (!first) return [];
  const ids = [...new Set(weaknesses.map(({ node_id }) => node_id))].sort();
  const linesOf = (id: string) => {
    const own = weaknesses.filter(({ node_id }) => node_id === id);
    const mends = new Set(own.map(({ mend }) => mend));
    return [`  ${oneLine(id)} fails after ${own.map(causeOf).join(", or ")}. ${[...mends].join(" ")}`];
  };
  const share = `${formatCount(runs.failed_by_faults)} of ${counted(runs.with_faults, "run")}`;
  return [
    paint("yellow", `Advice: faults failed the plan in ${share}.`),
    ...listed(ids, linesOf),
    `  Replay: ${paint("cyan", replay(first.seed))}`,
  ];
}

/** As in `model:stall and tool:error 2 times (seed 4)`. */
function causeOf({ faults, seed }: Weakness): string {
  const kinds = faults.map((fault) => fault.replace(/^(\w+) call \d+: (\w+)$/, "$1:$2"));
  return `${oneLine([...new Set(kinds)].map((kind) => times(kind, kinds)).join(" and "))} (seed ${seed})`;
}

function times(kind: string, kinds: readonly string[]): string {
  const { length } = kinds.filter((other) => other === kind);
  return length > 1 ? `${kind} ${length} times` : kind;
}

function calmFailuresOf({ calm_failures }: ChaosReport, paint: Paint): string[] {
  if (calm_failures.length === 0) return [];
  const guess =
    '    A faked tool gave it a result of unknown shape, which may be why. An "output_schema" on the node that calls the tool sets that shape.';
  return [
    paint("red", "Failed even in the calm run, with no fault:"),
    ...listed(calm_failures, ({ node_id, error, guessed }) => [
      `  ${oneLine(node_id)}: ${oneLine(error.message)}`,
      ...(guessed && error.code !== "cannot_make_up" ? [guess] : []),
    ]),
  ];
}

function orderOf(report: ChaosReport, replay: Replay, paint: Paint): string[] {
  const { differences, marked_order_dependent, failure } = report;
  const [first] = differences;
  if (first)
    return [
      paint("red", "The result depended on the order of messages:"),
      ...listed(differences, differenceLines),
      `  Replay: ${paint("cyan", replay(first.seen[1].seed))}`,
    ];
  if (failure) return [];
  if (!marked_order_dependent) return ["The result did not depend on the order of messages."];
  return [
    "No result differed by the order of messages, though the engine marks it order_dependent:",
    "with other answers, a live read, an update, a message between parallel nodes or a timeout could change it.",
  ];
}

function differenceLines({ kind, name, seen }: Difference): string[] {
  const texts = seen.map(({ value }) => jsonText(value));
  // Long values may part only near their ends.
  const parting = texts[0]!.split("").findIndex((char, at) => char !== texts[1]![at]);
  const from = parting > VALUE_WIDTH / 2 ? parting - VALUE_WIDTH / 4 : 0;
  const excerpt = (text: string) => headOf(from > 0 ? `…${text.slice(from)}` : text, VALUE_WIDTH);
  return [
    `  ${kind === "board" ? "board entry" : `${kind} of`} ${oneLine(name)}`,
    ...seen.map((sighting, at) => `    ${runName(sighting)}: ${excerpt(texts[at]!)}`),
  ];
}

function runName({ seed, with_faults }: Sighting): string {
  return seed === null ? "calm run" : `seed ${seed}${with_faults ? ", with faults" : ""}`;
}

function failureOf({ failure }: ChaosReport, replay: Replay, paint: Paint): string[] {
  if (!failure) return [];
  const { seed, message, schedule } = failure;
  return [
    `${paint("red", `A real failure, ${seed === null ? "in the calm run" : `with seed ${seed}`}:`)} ${printable(message)}`,
    ...formatSchedule(schedule.map((step) => headOf(step, STEP_WIDTH))),
    `Replay: ${paint("cyan", replay(seed))}`,
  ];
}

function outcomeOf(
  { task_id, verdict, interrupted, runs, resumes, approvals, questions_approved, lifted_caps }: ChaosReport,
  paint: Paint,
): string[] {
  const verdicts = {
    sound: paint("green", "nothing found"),
    findings: paint("red", "findings"),
    incomplete: paint("yellow", interrupted ? "stopped early, with nothing found" : "not searched in full"),
  };
  const kinds = `1 calm, ${formatCount(runs.without_faults)} without faults, ${formatCount(runs.with_faults)} with`;
  const recovered = `${counted(resumes, "resume")} after a store fault, ${counted(approvals, "call")} in doubt approved`;
  return [
    paint("bold", `${oneLine(task_id)}: ${verdicts[verdict]}.`),
    `Runs: ${formatCount(runs.total)} (${kinds}), ${formatCount(runs.distinct)} distinct`,
    ...(runs.with_faults > 0 ? [`Recovery: ${recovered}`] : []),
    ...(questions_approved > 0
      ? [
          `Approvals: chaos itself said yes to ${counted(questions_approved, "question")}, and tried no rejection`,
        ]
      : []),
    ...(lifted_caps.length > 0
      ? [
          `Budgets: chaos lifted the cap of ${oneLine(quoteAll(lifted_caps, MOST_LISTED))} when it was reached`,
        ]
      : []),
  ];
}

function listed<Item>(items: readonly Item[], linesOf: (item: Item) => string[]): string[] {
  const more = items.length - MOST_LISTED;
  const rest = more > 0 ? [`  and ${formatCount(more)} more, which --json lists`] : [];
  return [...items.slice(0, MOST_LISTED).flatMap(linesOf), ...rest];
}
