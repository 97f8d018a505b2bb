// Progress for a pipe or a log: a line for each thing that a reader would want to know.
import type { Recovery, RunEvent } from "../../protocol/event.ts";
import type { NodeView, RunView } from "../run-view.ts";
import { counted, duration } from "./amounts.ts";
import { marksOf } from "./marks.ts";
import { oneLine } from "./text.ts";

const AFTER_FAILURE: Readonly<Record<Recovery["next"], string>> = {
  retry: "failed, and will be tried again",
  fallback: "failed, and falls back",
  default: "failed, and takes its default",
  skip: "failed, and is skipped",
  fail: "failed",
};

export function openingLine(runId: string, { state, nodes }: RunView): string {
  const verb = state.seq > 1 ? "Resuming" : "Running";
  const parent = state.start.forked_from?.run_id;
  const kin = parent === undefined ? "" : `, a fork of ${oneLine(parent)}`;
  return `${verb} ${oneLine(state.start.plan.task_id)} (${counted(nodes.length, "node")}) as ${runId}${kin}`;
}

export function eventLine(event: RunEvent, view: RunView): string | undefined {
  const news = newsOf(event, event.node_id === null ? undefined : view.node(event.node_id));
  return (
    news &&
    `${duration(event.timestamp - view.startedAt).padStart(6)}  ${oneLine(`${event.node_id ?? "the run"} ${news}`)}`
  );
}

function newsOf({ type, payload }: RunEvent, node: NodeView | undefined): string | undefined {
  // What a reused node did is old news.
  if (node?.origin && type !== "agent:dispatch:complete") return undefined;
  switch (type) {
    case "agent:dispatch":
      return `started (${payload.agent}, thread ${payload.thread})`;
    case "agent:dispatch:complete": {
      const marks = node ? marksOf(node) : [];
      return marks.length > 0 ? `succeeded (${marks.join(", ")})` : "succeeded";
    }
    case "agent:dispatch:failed":
      return `${AFTER_FAILURE[payload.next]}: ${payload.error.message}`;
    case "node:skipped":
      return `skipped: ${payload.error.message}`;
    case "node:paused":
      return `paused: waiting for ${payload.over_budget ? "a higher cap" : "an answer"}`;
    case "tool:use":
      return `calls ${payload.tool}`;
    case "agent:message":
      return `sends ${payload.message.type} to ${payload.message.target}`;
    case "llm:error":
      return payload.retry_ms === undefined
        ? undefined
        : `calls its model again in ${duration(payload.retry_ms)}: ${payload.error.message}`;
    case "run:resumed":
      return payload.reason === "recovered" ? "lost its thread, and carries on from the journal" : undefined;
    default:
      return undefined;
  }
}
