import type { NodeDelta } from "../actors/wiring.ts";
import type { Engine } from "../engine/api.ts";
import { actorOf } from "../plans/casting.ts";
import { isSettled } from "../plans/node-state.ts";
import type { NodeState } from "../plans/node-state.ts";
import { callId } from "../plans/result.ts";
import { RunState } from "../plans/state.ts";
import type { Cap } from "../protocol/budget.ts";
import type { Entry, RunEvent } from "../protocol/event.ts";
import type { PlanNode } from "../protocol/plan.ts";

/** More than a terminal's line can show. */
const TAIL_LENGTH = 400;

/** A node, with what the screen shows of it beside its state. */
export interface NodeView {
  readonly node: PlanNode;
  readonly state: NodeState;
  /** No other node depends on it. */
  readonly final: boolean;
  /** Its role, tool or pattern. */
  agent: string;
  /** In a fork: its output is the parent's, or the user's. */
  origin?: "reused" | "given";
  spent: Required<Cap>;
  thread?: number;
  startedAt?: number;
  /** The end of the answer that is streaming. */
  tail: string;
  /** What it waits for while nothing streams. */
  activity: string;
}

/** A run as far as its events have been read. */
export class RunView {
  /** In plan order. */
  readonly nodes: readonly NodeView[];
  readonly state: RunState;
  /** When it began, or was last resumed. */
  startedAt: number;
  updatedAt: number;
  /** Model calls that were made and have no answer. Those that cost nothing leave no trace in the usage. */
  unanswered = 0;
  /** The ids of the questions that have been answered. */
  readonly answered = new Set<string>();

  /** Reads all that the journal holds so far, or only its first `length` events. */
  static async read(engine: Engine, runId: string, length = Infinity): Promise<RunView> {
    let view: RunView | undefined;
    for await (const event of engine.events(runId, { follow: false })) {
      if (view) view.apply(event);
      else view = new RunView(event);
      if (event.seq === length) break;
    }
    return view as RunView;
  }

  constructor(started: RunEvent) {
    this.state = RunState.of([entryOf(started)]);
    this.startedAt = this.updatedAt = started.timestamp;
    const { graph, nodes } = this.state;
    this.nodes = graph.nodes.map((node, at) => ({
      node,
      state: nodes[at] as NodeState,
      final: graph.dependents[at]?.length === 0,
      agent: actorOf(node),
      spent: { tokens: 0, usd: 0 },
      tail: "",
      activity: "",
    }));
  }

  get spent(): Required<Cap> {
    const { input_tokens, output_tokens, cost_usd } = this.state.spending.usage;
    return { tokens: input_tokens + output_tokens, usd: cost_usd };
  }

  node(id: string): NodeView {
    return this.nodes[this.state.graph.index.get(id) as number] as NodeView;
  }

  apply(event: RunEvent): void {
    const { type, payload, node_id, timestamp } = event;
    const entry = entryOf(event);
    const before = this.spent;
    this.state.apply(entry);
    if (type === "run:resumed" && payload.reason !== "recovered") this.#resume(timestamp);
    this.updatedAt = timestamp;
    if (node_id === null) return;

    const node = Object.assign(this.node(node_id), changeBy(event));
    const { tokens, usd } = this.spent;
    node.spent = {
      tokens: node.spent.tokens + tokens - before.tokens,
      usd: node.spent.usd + usd - before.usd,
    };
    if (type === "agent:dispatch") node.origin = payload.reused && this.#originOf(node_id);
    if (type === "approval:answered") this.answered.add(callId(node_id, entry.attempt, payload.key));
    if (type === "llm:request") this.unanswered++;
    if (type === "llm:completion") this.unanswered--;
  }

  hear({ node_id, text }: NodeDelta): void {
    const node = this.node(node_id);
    node.tail = (node.tail + text).slice(-TAIL_LENGTH);
  }

  /** The node that a fork starts from would have run again, had it not been given its output. */
  #originOf(nodeId: string): NodeView["origin"] {
    return nodeId === this.state.start.forked_from?.node_id ? "given" : "reused";
  }

  /** The time that a run stood still does not count against its unfinished nodes. */
  #resume(now: number): void {
    this.startedAt = now;
    for (const node of this.nodes)
      if (node.startedAt !== undefined && !isSettled(node.state.status))
        node.startedAt += now - this.updatedAt;
  }
}

function changeBy({ type, payload, timestamp }: RunEvent): Partial<NodeView> {
  switch (type) {
    case "agent:dispatch":
      return { agent: payload.agent, thread: payload.thread, startedAt: timestamp, activity: "" };
    case "llm:request":
      return { activity: `waiting for ${payload.model}` };
    case "tool:use":
      return { tail: "", activity: `calling ${payload.tool}` };
    case "llm:error":
      return { tail: "", activity: `trying again: ${payload.error.message}` };
    case "llm:completion":
    case "agent:dispatch:failed":
      return { tail: "" };
    default:
      return {};
  }
}

function entryOf(event: RunEvent): Entry {
  return { ...event, parent: 0, attempt: Number(/#(\d+)$/.exec(event.agent_id)?.[1] ?? 0) };
}
