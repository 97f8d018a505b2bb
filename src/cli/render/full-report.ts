import { isSettled } from "../../plans/node-state.ts";
import type { RunResult } from "../../protocol/result.ts";
import type { Flags } from "../flags.ts";
import type { RunView } from "../run-view.ts";
import { aligned } from "./columns.ts";
import { hintsFor } from "./hints.ts";
import { type Paint, STATUS_STYLE } from "./paint.ts";
import { paragraphs, report } from "./report.ts";
import { elapsedOf } from "./table.ts";
import { oneLine, printable } from "./text.ts";

const REMINDER = "If the run was started with --base-url or --model, give them again.";

/** A run's task, its nodes and all their outputs. */
export function fullReport(result: RunResult, view: RunView, flags: Flags, paint: Paint): string {
  const { task_id, root_task } = view.state.start.plan;
  const resumable = result.status === "paused" || result.status === "failed";
  return paragraphs([
    `${paint("bold", oneLine(task_id))}: ${printable(root_task).trim()}`,
    nodeList(result, view, paint),
    report(result, view, { nodes: view.nodes, hints: hintsFor(result, flags) }, paint),
    resumable && flags.model === undefined ? paint("dim", REMINDER) : "",
  ]);
}

function nodeList(result: RunResult, { nodes, updatedAt }: RunView, paint: Paint): string {
  const rows = nodes.map((view) => {
    const { status } = result.nodes[view.node.node_id] ?? view.state;
    const elapsed = isSettled(status) ? elapsedOf(view, updatedAt) : "";
    return [oneLine(view.node.node_id), paint(STATUS_STYLE[status], status), oneLine(view.agent), elapsed];
  });
  return aligned(rows)
    .map((line) => `  ${line.trimEnd()}`)
    .join("\n");
}
