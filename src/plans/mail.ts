import { TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import { type AgentMessage, BROADCAST, type MessageType, ORCHESTRATOR, PERSON } from "../protocol/message.ts";
import type { AgentNode, PlanNode } from "../protocol/plan.ts";
import { PRIORITIES } from "../protocol/priority.ts";
import type { Role } from "../protocol/role.ts";
import { actorOf } from "./casting.ts";
import type { Edges } from "./graph.ts";
import { compareOrders } from "./ledger.ts";
import { suggest } from "./nearest.ts";
import { NumberHeap } from "./number-heap.ts";
import { isSettled, type NodeState } from "./node-state.ts";
import type { RunState } from "./state.ts";
import { quote } from "./wording.ts";

/** A longer payload stays on the blackboard, and the message names its entry. */
export const INLINE_LENGTH = 4096;
/** How many results from beyond its direct dependencies an agent is shown, at most. */
const FAR_RESULTS = 24;

type Roles = Readonly<Record<string, Role>>;

export function textOf(payload: Json): string {
  return typeof payload === "string" ? payload : JSON.stringify(payload);
}

export function taskMessage(node: AgentNode, attempt: number, timestamp: number): AgentMessage {
  const { node_id, description, acceptance = [], priority = "normal" } = node;
  const id = `${node_id}/${attempt}`;
  const payload = { description, acceptance: [acceptance].flat() };
  return {
    id,
    type: "task_assign",
    source: ORCHESTRATOR,
    target: node_id,
    node_id,
    payload,
    priority,
    timestamp,
    correlation_id: id,
  };
}

/** A node's output as a message. It stands on the blackboard under the node's id. */
export function resultMessage(
  node: PlanNode,
  source: string,
  { attempt, output, settledAt, degraded }: Pick<NodeState, "attempt" | "output" | "settledAt" | "degraded">,
): AgentMessage {
  const { node_id, priority = "normal" } = node;
  const body =
    textOf(output).length > INLINE_LENGTH ? { payload: null, payload_ref: node_id } : { payload: output };
  const task = `${node_id}/${attempt}`;
  return {
    id: `${task}/result`,
    type: "result_submit",
    source,
    target: ORCHESTRATOR,
    node_id,
    ...body,
    priority,
    timestamp: settledAt,
    correlation_id: task,
    ...(degraded && { degraded }),
  };
}

export interface Upstream {
  /** Ancestors whose results go into the prompt, in plan order. */
  readonly shown: readonly number[];
  /** Whether earlier ones were left out for want of room. */
  readonly partial: boolean;
}

/** A node's direct dependencies, and as many of its nearest further ancestors as keep the whole within `room` bytes. */
export function upstreamOf({ graph, nodes }: RunState, index: number, room: number): Upstream {
  const size = (node: number) => Buffer.byteLength(textOf((nodes[node] as NodeState).output));
  const shown = [...(graph.dependencies[index] ?? [])];
  const found = new Set(shown);
  const further = new NumberHeap();
  const reach = (node: number) => {
    for (const parent of graph.dependencies[node] ?? []) {
      if (!found.has(parent)) further.push(-parent);
      found.add(parent);
    }
  };
  shown.forEach(reach);
  let left = room - shown.reduce((sum, node) => sum + size(node), 0);
  let partial = false;
  for (let looked = 0; further.peek() !== undefined && looked < FAR_RESULTS; looked++) {
    const node = -(further.pop() as number) || 0;
    const bytes = size(node);
    partial ||= bytes > left;
    if (bytes <= left) {
      left -= bytes;
      shown.push(node);
    }
    reach(node);
  }
  return { shown: shown.sort((a, b) => a - b), partial: partial || further.peek() !== undefined };
}

function hears(node: PlanNode, roles: Roles, { type, source, target, node_id }: AgentMessage): boolean {
  if (source === PERSON) return node.node_id === node_id || node.depends_on?.includes(node_id) === true;
  if (node.node_id === node_id) return false;
  if (target !== BROADCAST)
    return target === node.node_id || ("agent_role" in node && target === node.agent_role);
  const byRole: readonly MessageType[] = ("agent_role" in node && roles[node.agent_role]?.subscribes) || [];
  return byRole.includes(type) || node.subscribes?.includes(type) === true;
}

/** The messages for a node: the most pressing first, then in the order of their senders' plan and program. */
export function inboxOf({ graph, messages }: RunState, roles: Roles, node: PlanNode): AgentMessage[] {
  const urgency = ({ priority }: AgentMessage) => PRIORITIES.indexOf(priority);
  const rank = ({ node_id }: AgentMessage) => graph.index.get(node_id) as number;
  return messages
    .filter(({ message }) => hears(node, roles, message))
    .sort(
      (a, b) =>
        urgency(b.message) - urgency(a.message) ||
        rank(a.message) - rank(b.message) ||
        compareOrders(a.order, b.order),
    )
    .map(({ message }) => message);
}

/** Throws if a message for one target can reach nobody. Otherwise says whether timing decides who gets it. */
export function judgeMessage(
  state: RunState,
  roles: Roles,
  message: AgentMessage,
): { orderDependent: boolean } {
  const { nodes, index, dependencies, dependents } = state.graph;
  const sender = index.get(message.node_id) as number;
  const [before, after] = [reachable(dependencies, sender), reachable(dependents, sender)];
  const hearers = nodes.flatMap((node, at) => (hears(node, roles, message) ? [at] : []));
  const orderDependent = hearers.some((node) => !before.has(node) && !after.has(node));
  const { target } = message;
  if (target === BROADCAST || hearers.some((node) => !isSettled((state.nodes[node] as NodeState).status)))
    return { orderDependent };
  const others = nodes.filter(({ node_id }) => node_id !== message.node_id);
  const names = [
    BROADCAST,
    ...others.flatMap((node) => ("agent_role" in node ? [node.node_id, actorOf(node)] : [node.node_id])),
  ];
  const why =
    hearers.length > 0
      ? "it has finished."
      : `there is no other node or role of that name. ${suggest(target, [...new Set(names)])}`;
  throw new TroupeError("undeliverable", `Cannot send to ${quote(target)}: ${why}`, { orderDependent });
}

function reachable(edges: Edges, start: number): Set<number> {
  const found = new Set(edges[start]);
  for (const node of found) for (const next of edges[node] ?? []) found.add(next);
  return found;
}
