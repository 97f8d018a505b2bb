import type { NodeDelta } from "../actors/wiring.ts";
import type { Engine } from "../engine/api.ts";
import { actorOf } from "../plans/casting.ts";
import { isSettled } from "../plans/node-state.ts";
import type { NodeState } from "../plans/node-state.ts";
import { RunState } from "../plans/state.ts";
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
      tail: "",
      activity: "",
    }));
  }

  apply(event: RunEvent): void {
    this.state.apply(entryOf(event));
    if (event.type === "run:resumed" && event.payload.reason === "asked") this.#resume(event.timestamp);
    this.updatedAt = event.timestamp;
    if (event.node_id !== null) Object.assign(this.#node(event.node_id), changeBy(event));
  }

  hear({ node_id, text }: NodeDelta): void {
    const node = this.#node(node_id);
    node.tail = (node.tail + text).slice(-TAIL_LENGTH);
  }

  /** The time that a run stood still does not count against its unfinished nodes. */
  #resume(now: number): void {
    this.startedAt = now;
    for (const node of this.nodes)
      if (node.startedAt !== undefined && !isSettled(node.state.status))
        node.startedAt += now - this.updatedAt;
  }

  #node(id: string): NodeView {
    return this.nodes[this.state.graph.index.get(id) as number] as NodeView;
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
