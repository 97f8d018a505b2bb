// Progress for a pipe or a log: a line for each thing that a reader would want to know.
import type { Recovery, RunEvent } from "../../protocol/event.ts";
import type { RunView } from "../run-view.ts";
import { counted, duration } from "./amounts.ts";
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
  return `${verb} ${oneLine(state.start.plan.task_id)} (${counted(nodes.length, "node")}) as ${runId}`;
}

export function eventLine(event: RunEvent, startedAt: number): string | undefined {
  const news = newsOf(event);
  return (
    news &&
    `${duration(event.timestamp - startedAt).padStart(6)}  ${oneLine(`${event.node_id ?? "the run"} ${news}`)}`
  );
}

function newsOf({ type, payload }: RunEvent): string | undefined {
  switch (type) {
    case "agent:dispatch":
      return `started (${payload.agent}, thread ${payload.thread})`;
    case "agent:dispatch:complete":
      return "succeeded";
    case "agent:dispatch:failed":
      return `${AFTER_FAILURE[payload.next]}: ${payload.error.message}`;
    case "node:skipped":
      return `skipped: ${payload.error.message}`;
    case "node:paused":
      return "paused: a call is in doubt";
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
