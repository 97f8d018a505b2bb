import { isSettled } from "../../plans/result.ts";
import type { RunResult } from "../../protocol/result.ts";
import type { Flags } from "../flags.ts";
import { aligned } from "../render/columns.ts";
import { hintsFor } from "../render/hints.ts";
import { type Paint, STATUS_STYLE } from "../render/paint.ts";
import { paragraphs, report } from "../render/report.ts";
import { elapsedOf } from "../render/table.ts";
import { oneLine, printable } from "../render/text.ts";
import type { Reply } from "../reply.ts";
import { RunView } from "../run-view.ts";
import { withRun } from "../session.ts";
import { settingsForReading } from "../settings.ts";

export async function show(flags: Flags, prefix: string): Promise<Reply> {
  return withRun(await settingsForReading(flags), prefix, async (engine, runId) => {
    const [result, view] = await Promise.all([engine.show(runId), RunView.read(engine, runId)]);
    const { task_id, root_task } = view.state.start.plan;
    return {
      json: result,
      text: (paint) =>
        paragraphs([
          `${paint("bold", oneLine(task_id))}: ${printable(root_task).trim()}`,
          nodeList(result, view, paint),
          report(result, view, { nodes: view.nodes, hints: hintsFor(result, flags) }, paint),
        ]),
    };
  });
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
