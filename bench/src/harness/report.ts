import type { Machine } from "./machine.ts";
import type { Figure, Sampling } from "./sample.ts";
import type { Comparison, RowResult } from "./verdict.ts";

const NAME_WIDTH = 20;
const VERDICTS = { met: "met", missed: "MISSED", none: "no verdict" };

const format = (value: number) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

export function formatMachine(machine: Machine, { quick, repeats }: Sampling): string {
  const versions = Object.entries(machine.versions).map(([name, version]) => `${name} ${version}`);
  return [
    `${machine.cores} cores of ${machine.cpu}, ${machine.memory_gib} GiB, ${machine.system}`,
    versions.join(", "),
    repeats === 1 ? "One measurement each." : `Medians of ${repeats} interleaved repeats, with their range.`,
    ...(quick ? ["Quick sizes, smaller than the titles say: a rough guide only."] : []),
  ].join("\n");
}

export function formatRow({ id, title, note, unit, figures, comparisons }: RowResult): string {
  return [
    `\n${title}  [${id}]`,
    ...(note === undefined ? [] : [`  ${note}`]),
    ...Object.entries(figures).map(
      ([name, figure]) => `    ${name.padEnd(NAME_WIDTH)}${formatFigure(figure, unit)}`,
    ),
    ...comparisons.map((comparison) => `  → ${formatComparison(comparison)}`),
  ].join("\n");
}

function formatFigure(figure: Figure, unit: string): string {
  if (figure.status !== "measured")
    return figure.status === "failed" ? `FAILED: ${figure.reason}` : figure.reason;
  const { median, samples } = figure;
  const range =
    samples.length > 1 ? `  (${format(Math.min(...samples))} to ${format(Math.max(...samples))})` : "";
  return `${format(median).padStart(11)} ${unit}${range}`;
}

function formatComparison({ subject, peers, against, ratio, goal, bound, verdict }: Comparison): string {
  const times = peers.length > 0 ? "×" : "";
  const pair = peers.length > 0 ? `${subject} / ${against ?? peers.join(", ")}` : subject;
  const measured = ratio === undefined ? `${pair}: no ratio` : `${pair}: ${format(ratio)}${times}`;
  if (bound === undefined) return `${measured}, no target`;
  return `${measured}, target ${goal === "at_least" ? "≥" : "≤"} ${bound}${times}, ${VERDICTS[verdict]}`;
}
