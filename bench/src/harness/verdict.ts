import type { Row, Target, Unit } from "./row.ts";
import type { Figure } from "./sample.ts";

export interface Comparison extends Target {
  /** The peer with the best figure. */
  readonly against?: string;
  readonly ratio?: number;
  readonly verdict: "met" | "missed" | "none";
}

export interface RowResult {
  readonly id: string;
  readonly title: string;
  readonly note?: string;
  readonly unit: Unit;
  readonly figures: Readonly<Record<string, Figure>>;
  readonly comparisons: readonly Comparison[];
}

export function judge({ id, title, note, unit, targets }: Row, figures: RowResult["figures"]): RowResult {
  const comparisons = targets
    .filter(({ subject }) => subject in figures)
    .map((target) => compare(target, figures));
  return { id, title, note, unit, figures, comparisons };
}

function compare(target: Target, figures: RowResult["figures"]): Comparison {
  const { subject, peers, goal, bound } = target;
  const medianOf = (name: string) => (figures[name]?.status === "measured" ? figures[name].median : NaN);
  const sign = goal === "at_least" ? 1 : -1;

  // A peer that is unable drops out. One that broke or was left out might have been the best.
  const able = peers.filter((name) => figures[name]?.status !== "unable");
  const isWhole = [subject, ...able].every((name) => figures[name]?.status === "measured");
  if (!isWhole || (peers.length > 0 && able.length === 0)) return { ...target, verdict: "none" };

  const [against] = able.toSorted((a, b) => sign * (medianOf(b) - medianOf(a)));
  const ratio = medianOf(subject) / (against === undefined ? 1 : medianOf(against));
  if (bound === undefined) return { ...target, against, ratio, verdict: "none" };
  return { ...target, against, ratio, verdict: sign * (ratio - bound) >= 0 ? "met" : "missed" };
}
