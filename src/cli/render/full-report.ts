import { isSettled } from "../../plans/node-state.ts";
import type { RunResult } from "../../protocol/result.ts";
import type { Flags } from "../flags.ts";
import type { RunView } from "../run-view.ts";
import { aligned } from "./columns.ts";
import { hintsFor } from "./hints.ts";
import { marksOf } from "./marks.ts";
import { type Paint, STATUS_STYLE } from "./paint.ts";
import { paragraphs, report } from "./report.ts";
import { elapsedOf } from "./table.ts";
import { oneLine, printable } from "./text.ts";

/** A run's task, its nodes and all their outputs. */
export function fullReport(result: RunResult, view: RunView, flags: Flags, paint: Paint): string {
  const { task_id, root_task } = view.state.start.plan;
  const { forked_from: parent } = view.state.start;
  return paragraphs([
    `${paint("bold", oneLine(task_id))}: ${printable(root_task).trim()}`,
    parent ? oneLine(`A fork of run ${parent.run_id}, from ${parent.node_id}.`) : "",
    nodeList(result, view, paint),
    report(result, view, { nodes: view.nodes, hints: hintsFor(result, view, flags) }, paint),
  ]);
}

function nodeList(result: RunResult, { nodes, updatedAt }: RunView, paint: Paint): string {
  const rows = nodes.map((view) => {
    const { status } = result.nodes[view.node.node_id] ?? view.state;
    const elapsed = isSettled(status) ? elapsedOf(view, updatedAt) : "";
    return [
      oneLine(view.node.node_id),
      paint(STATUS_STYLE[status], status),
      oneLine(view.agent),
      elapsed,
      marksOf(view).join(", "),
    ];
  });
  return aligned(rows)
    .map((line) => `  ${line.trimEnd()}`)
    .join("\n");
}
