import { formatCount } from "../../plans/wording.ts";
import type { RunResult } from "../../protocol/result.ts";
import type { NodeView, RunView } from "../run-view.ts";
import { tally, usageLine } from "./amounts.ts";
import { type Hint, hintLines } from "./hints.ts";
import { marksOf } from "./marks.ts";
import { type Paint, STATUS_STYLE } from "./paint.ts";
import { jsonText, oneLine, printable } from "./text.ts";
import { approvalsOf, doubtsOf, shortfallOf } from "./waiting.ts";

/** The outputs of `nodes`, then the outcome: last, where the eye lands however long the outputs are. */
export function report(
  result: RunResult,
  view: RunView,
  { nodes, hints }: { nodes: readonly NodeView[]; hints: readonly Hint[] },
  paint: Paint,
): string {
  return paragraphs([
    ...nodes.filter(({ state }) => state.status === "succeeded").map((node) => outputOf(node, paint)),
    view.nodes.flatMap((node) => troubleOf(node, paint)).join("\n"),
    approvalsOf(result, paint),
    doubtsOf(result, paint),
    shortfallOf(result, view, paint),
    outcomeOf(result, view, paint),
    hintLines(hints, paint),
  ]);
}

export function paragraphs(texts: readonly string[]): string {
  return texts.filter((text) => text !== "").join("\n\n");
}

function outputOf(view: NodeView, paint: Paint): string {
  const { node, agent, state } = view;
  const { output } = state;
  const about = [oneLine(agent), ...marksOf(view)].join(", ");
  const heading = `${paint("bold", `── ${oneLine(node.node_id)}`)} ${paint("dim", `(${about})`)}`;
  return `${heading}\n${typeof output === "string" ? printable(output).trimEnd() : jsonText(output, 2)}`;
}

/** A node that was only held back by another's failure has no reason of its own to give. */
function troubleOf(
  { node: { node_id }, state: { status, error, blockedBy, attempt } }: NodeView,
  paint: Paint,
): string[] {
  if (error === null || (blockedBy ?? node_id) !== node_id) return [];
  const fate = status === "succeeded" ? "fell back" : status === "skipped" ? "was skipped" : "failed";
  const tries = status === "failed" && attempt > 1 ? ` after ${attempt} attempts` : "";
  const subject = paint(status === "failed" ? "red" : "yellow", `${oneLine(node_id)} ${fate}${tries}:`);
  return [`${subject} ${printable(error.message).trimEnd().replaceAll("\n", "\n  ")}`];
}

export function outcomeOf({ run_id, status, nodes, usage }: RunResult, view: RunView, paint: Paint): string {
  const verdict = paint("bold", paint(STATUS_STYLE[status], status === "running" ? "is running" : status));
  const statuses = Object.values(nodes).map((node) => node.status);
  const marks = view.nodes.flatMap(marksOf);
  const counts = [...new Set(marks)].map(
    (mark) => `${formatCount(marks.filter((each) => each === mark).length)} ${mark}`,
  );
  return [
    `Run ${run_id} ${verdict}.`,
    `Nodes: ${tally(statuses)}${counts.length > 0 ? ` (${counts.join(", ")})` : ""}`,
    `Usage: ${usageLine(usage, view.unanswered)}`,
  ].join("\n");
}
