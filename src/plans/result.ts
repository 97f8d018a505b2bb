import type { Json } from "../protocol/json.ts";
import type { NodeResult, RunResult, RunStatus } from "../protocol/result.ts";
import { Ledger } from "./ledger.ts";
import { type CallRecord, isSettled, type NodeState } from "./node-state.ts";
import type { RunState } from "./state.ts";

/** The status of a run in which nothing more can start. `stopped` says why, if it was stopped from outside. */
export function finalStatus(
  { nodes }: RunState,
  stopped: "paused" | "cancelled" | undefined,
): Exclude<RunStatus, "running"> {
  if (nodes.some(({ status }) => !isSettled(status))) return stopped ?? "paused";
  return nodes.some(({ status }) => status === "failed") ? "failed" : "succeeded";
}

/** Names a call within its run. */
export function callId(nodeId: string, attempt: number, key: string): string {
  return `${nodeId}/${attempt}/${key}`;
}

/** Something that waits for a person, with its `key` within its node's attempt. */
export interface Open {
  readonly id: string;
  readonly node_id: string;
  readonly key: string;
  readonly call: CallRecord;
}

/** Unanswered approvals and calls in doubt. While a node is at work, a call with no result is merely under way. */
export function openQuestions({ nodes, graph }: RunState, stopped: boolean): Open[] {
  return graph.nodes.flatMap(({ node_id }, index) => {
    const { held = [], calls = [], attempt, status } = nodes[index] as NodeState;
    return [...calls].flatMap(([key, call]) => {
      const inDoubt = (stopped || status === "paused") && (call.use?.effect === "once" || held.includes(key));
      return !call.outcome && !call.decision && (call.question || inDoubt)
        ? { id: callId(node_id, attempt, key), node_id, key, call }
        : [];
    });
  });
}

/** The open questions that an answer is for. A call that has fallen into doubt again since `seq` is a new question. */
export function questionsFor(
  state: RunState,
  { ids, seq }: { readonly ids: readonly string[]; readonly seq: number },
): Open[] {
  return openQuestions(state, true).filter(({ id, call }) => ids.includes(id) && call.seq <= seq);
}

export function resultOf(runId: string, state: RunState, status: RunStatus): RunResult {
  const nodes: Record<string, NodeResult<Json>> = {};
  state.graph.nodes.forEach(
    ({ node_id }, index) => (nodes[node_id] = nodeResult(state.nodes[index] as NodeState, status)),
  );
  const open = status === "paused" || status === "running" ? openQuestions(state, status === "paused") : [];
  return {
    run_id: runId,
    task_id: state.start.plan.task_id,
    status,
    nodes,
    board: state.writes.length > 0 ? new Ledger(state.graph, state.writes).readAll() : {},
    usage: { ...state.spending.usage },
    order_dependent: state.orderDependent,
    in_doubt: open.flatMap(({ id, node_id, call: { use } }) =>
      use ? { id, node_id, tool: use.tool, args: use.args } : [],
    ),
    approvals: open.flatMap(({ id, node_id, call: { question } }) =>
      question ? { id, node_id, kind: question.kind, subject: question.subject } : [],
    ),
    over_budget: status === "paused" ? Object.keys(nodes).filter((id) => state.node(id).overBudget) : [],
  };
}

function nodeResult(
  { status, output, error, attempt, fellBack, degraded, cached }: NodeState,
  run: RunStatus,
): NodeResult<Json> {
  const stopped = run === "cancelled" ? !isSettled(status) : run === "paused" && status === "running";
  const result = { status: stopped ? run : status, output, error, attempts: attempt };
  if (status !== "succeeded" || !(fellBack || degraded || cached)) return result;
  return {
    ...result,
    ...(fellBack && { fallback: true }),
    ...(degraded && { degraded }),
    ...(cached && { cached }),
  };
}
