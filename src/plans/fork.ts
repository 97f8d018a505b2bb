import type { Entry, Happening } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { PlanNode } from "../protocol/plan.ts";
import { actorOf } from "./casting.ts";
import type { NodeState } from "./node-state.ts";
import type { RunState } from "./state.ts";

/** The nodes that a fork must run again: `from`, the unfinished ones, and all that depend on those in any way. */
export function nodesToRedo(state: RunState, entries: readonly Entry[], from: string): Set<string> {
  const { graph } = state;
  const redo = new Set<string>();
  const add = (id: string) => {
    const found = new Set([graph.index.get(id) as number]);
    for (const index of found) {
      const { node_id } = graph.nodes[index] as PlanNode;
      if (!redo.has(node_id)) for (const dependent of graph.dependents[index] ?? []) found.add(dependent);
      redo.add(node_id);
    }
  };
  add(from);
  for (const { node_id } of graph.nodes) {
    const { status, blockedBy } = state.node(node_id);
    if (blockedBy !== undefined || (status !== "succeeded" && status !== "skipped")) add(node_id);
  }

  // Parallel nodes can also have met on the board or by message.
  for (let before = 0; redo.size > before;) {
    before = redo.size;
    const touched = new Set<string>();
    for (const entry of entries) {
      if (entry.node_id === null) continue;
      if (!redo.has(entry.node_id) && sawRedone(entry, touched, redo)) add(entry.node_id);
      if (entry.type === "board:write" && redo.has(entry.node_id)) touched.add(entry.payload.entry);
    }
  }
  return redo;
}

function sawRedone(
  { type, payload }: Entry,
  touched: ReadonlySet<string>,
  redo: ReadonlySet<string>,
): boolean {
  if (type === "board:write") return payload.change.op === "update" && touched.has(payload.entry);
  if (type !== "step:result") return false;
  if (payload.order_dependent)
    return payload.entry === undefined || touched.has(payload.entry) || redo.has(payload.entry);
  const inbox =
    payload.kind === "inbox" && "output" in payload ? (payload.output as unknown as AgentMessage[]) : [];
  return inbox.some(({ node_id }) => redo.has(node_id));
}

export interface Graft {
  readonly start: Extract<Entry, { type: "run:started" }>;
  /** An output that a node is to have without running. */
  readonly given?: { readonly node: PlanNode; readonly output: Json };
}

/** The journal of a paused run that has the parent's finished work, less `redo`. */
export function forkEntries(
  state: RunState,
  entries: readonly Entry[],
  redo: ReadonlySet<string>,
  { start, given }: Graft,
): Entry[] {
  const forked: Entry[] = [start];
  const latest = new Map<string, number>();
  const add = (entry: Entry) => {
    const { node_id } = entry;
    forked.push({ ...entry, parent: (node_id !== null && latest.get(node_id)) || 1 });
    if (node_id !== null) latest.set(node_id, forked.length);
  };
  for (const entry of entries) {
    if (entry.node_id === null || redo.has(entry.node_id)) continue;
    const isLast = entry.attempt === state.node(entry.node_id).attempt;
    const ends = entry.type === "agent:dispatch:complete" || entry.type === "agent:dispatch:failed";
    if (entry.type === "agent:dispatch" && isLast)
      add({ ...entry, payload: { ...entry.payload, reused: true } });
    else if ((ends && isLast) || isLegacy(entry, state.node(entry.node_id))) add(entry);
  }

  const note = (happening: Happening, node_id: string | null) =>
    add({ ...happening, timestamp: start.timestamp, parent: 0, node_id, attempt: node_id ? 1 : 0 });
  if (given) {
    note(
      { type: "agent:dispatch", payload: { agent: actorOf(given.node), thread: 0, reused: true } },
      given.node.node_id,
    );
    note({ type: "agent:dispatch:complete", payload: { output: given.output } }, given.node.node_id);
  }
  note({ type: "run:finished", payload: { status: "paused" } }, null);
  return forked;
}

/** What a reused node leaves to the run. Its calls stay in the parent, where they were paid for. */
function isLegacy({ type, payload }: Entry, { fellBack }: NodeState): boolean {
  if (type === "agent:dispatch:failed") return fellBack && payload.next === "fallback";
  // What it saw of other nodes decides whether a fork of this fork may reuse it.
  if (type === "step:result") return payload.order_dependent === true || payload.kind === "inbox";
  return ["board:write", "agent:message", "approval:requested", "approval:answered"].includes(type);
}
