import type { Doubt, RunResult } from "../../protocol/result.ts";
import type { NodeView, RunView } from "../run-view.ts";
import { tally, usageLine } from "./amounts.ts";
import { type Hint, hintLines } from "./hints.ts";
import { type Paint, STATUS_STYLE } from "./paint.ts";
import { jsonText, oneLine, printable } from "./text.ts";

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
    doubtsOf(result.in_doubt, paint),
    outcomeOf(result, paint),
    hintLines(hints, paint),
  ]);
}

export function paragraphs(texts: readonly string[]): string {
  return texts.filter((text) => text !== "").join("\n\n");
}

function outputOf({ node, agent, state: { output } }: NodeView, paint: Paint): string {
  const heading = `${paint("bold", `── ${oneLine(node.node_id)}`)} ${paint("dim", `(${oneLine(agent)})`)}`;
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

function doubtsOf(doubts: readonly Doubt[], paint: Paint): string {
  if (doubts.length === 0) return "";
  return [
    paint("yellow", "In doubt: cut short, so it may or may not have had its effect."),
    ...doubts.map(({ id, tool, args }) => `  ${oneLine(id)}  ${oneLine(tool)} ${jsonText(args)}`),
  ].join("\n");
}

function outcomeOf({ run_id, status, nodes, usage }: RunResult, paint: Paint): string {
  const verdict = paint("bold", paint(STATUS_STYLE[status], status === "running" ? "is running" : status));
  const statuses = Object.values(nodes).map((node) => node.status);
  return `Run ${run_id} ${verdict}.\nNodes: ${tally(statuses)}\nUsage: ${usageLine(usage)}`;
}
