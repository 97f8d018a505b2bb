import type { Json } from "../protocol/json.ts";
import type { Doubt, NodeResult, NodeStatus, RunResult, RunStatus } from "../protocol/result.ts";
import { Ledger } from "./ledger.ts";
import type { NodeState, RunState } from "./state.ts";

/** The status of a run in which nothing more can start. `stopped` says why, if it was stopped from outside. */
export function finalStatus(
  { nodes }: RunState,
  stopped: "paused" | "cancelled" | undefined,
): Exclude<RunStatus, "running"> {
  if (nodes.some(({ status }) => !isSettled(status))) return stopped ?? "paused";
  return nodes.some(({ status }) => status === "failed") ? "failed" : "succeeded";
}

export function isSettled(status: NodeStatus): boolean {
  return status === "succeeded" || status === "failed" || status === "skipped";
}

/** Names a call within its run. */
export function callId(nodeId: string, attempt: number, key: string): string {
  return `${nodeId}/${attempt}/${key}`;
}

/** The calls of a stopped run that wait for an answer, each with its `key` within its attempt. */
export function doubtsOf({ nodes, graph }: RunState): (Doubt & { readonly key: string })[] {
  return graph.nodes.flatMap(({ node_id }, index) => {
    const { inDoubt = [], calls = [], attempt } = nodes[index] as NodeState;
    return [...calls].flatMap(([key, { use, outcome, approved }]) => {
      const open = use && !outcome && approved === undefined;
      if (!open || (use.effect !== "once" && !inDoubt.includes(key))) return [];
      return { id: callId(node_id, attempt, key), node_id, tool: use.tool, args: use.args, key };
    });
  });
}

export function resultOf(runId: string, state: RunState, status: RunStatus): RunResult {
  const nodes: Record<string, NodeResult<Json>> = {};
  state.graph.nodes.forEach(
    ({ node_id }, index) => (nodes[node_id] = nodeResult(state.nodes[index] as NodeState, status)),
  );
  return {
    run_id: runId,
    task_id: state.start.plan.task_id,
    status,
    nodes,
    board: state.writes.length > 0 ? new Ledger(state.graph, state.writes).readAll() : {},
    usage: { ...state.usage },
    order_dependent: state.orderDependent,
    in_doubt:
      status === "paused"
        ? doubtsOf(state).map(({ id, node_id, tool, args }) => ({ id, node_id, tool, args }))
        : [],
  };
}

function nodeResult(
  { status, output, error, attempt, fellBack }: NodeState,
  run: RunStatus,
): NodeResult<Json> {
  const stopped = run === "cancelled" ? !isSettled(status) : run === "paused" && status === "running";
  const result = { status: stopped ? run : status, output, error, attempts: attempt };
  return fellBack && status === "succeeded" ? { ...result, fallback: true } : result;
}
