import type { Write } from "../protocol/board.ts";
import type { Failure } from "../protocol/errors.ts";
import type { Bill, Entry, Outcome, Payloads } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { NodeStatus, RunStatus } from "../protocol/result.ts";
import { buildGraph, type Graph } from "./graph.ts";

/** What the journal knows of one `step` call. */
export interface CallRecord {
  readonly hash: string;
  /** Of the event that began it. */
  readonly seq: number;
  readonly use?: Payloads["tool:use"];
  outcome?: Outcome;
  /** For a model call: the tokens that its answer took. */
  generated?: number;
  /** For a call in doubt: whether it may be made again. */
  approved?: boolean;
}

export class NodeState {
  status: NodeStatus = "pending";
  attempt = 0;
  output: Json = null;
  error: Failure | null = null;
  /** Dependencies that have yet to settle. */
  waitingFor: number;
  /** The failed node that keeps this one from running, or its own id if it is that node. */
  blockedBy: string | undefined = undefined;
  /** Failed attempts since the start, or since it fell back. */
  failures = 0;
  fellBack = false;
  retryAt = 0;
  /** The latest event that moved it on. */
  seq = 1;
  settledAt = 0;
  /** The following belong to the current attempt. */
  calls: Map<string, CallRecord> | undefined = undefined;
  clockMs = 0;
  inDoubt: readonly string[] | undefined = undefined;

  constructor(waitingFor: number) {
    this.waitingFor = waitingFor;
  }
}

export type KeyedWrite = Write & { readonly key: string };
type Started = Extract<Entry, { type: "run:started" }>;

/** All that is known of a run: a fold of its events, and of nothing else. */
export class RunState {
  readonly start: Started["payload"];
  readonly graph: Graph;
  readonly nodes: readonly NodeState[];
  readonly writes: KeyedWrite[] = [];
  readonly messages: AgentMessage[] = [];
  readonly usage = { calls: 0, input_tokens: 0, output_tokens: 0, cost_usd: 0, unpriced_calls: 0 };
  /** Of the latest event. */
  seq = 1;
  /** How the latest `run:finished` left it, until it is resumed. */
  ended: Exclude<RunStatus, "running"> | undefined = undefined;
  /** The `seq` of the latest resume that a user asked for. */
  resumedAt = 0;
  orderDependent = false;
  /** Nodes whose dependencies have all settled since the orchestrator last emptied this. */
  ready: number[] = [];

  static of(entries: readonly Entry[], graph?: Graph): RunState {
    const first = entries[0] as Started;
    const state = new RunState(first.payload, graph ?? buildGraph(first.payload.plan));
    for (let at = 1; at < entries.length; at++) state.apply(entries[at] as Entry);
    return state;
  }

  private constructor(start: Started["payload"], graph: Graph) {
    this.start = start;
    this.graph = graph;
    this.nodes = graph.dependencies.map(({ length }) => new NodeState(length));
  }

  node(id: string): NodeState {
    return this.nodes[this.graph.index.get(id) as number] as NodeState;
  }

  apply(entry: Entry): void {
    this.seq++;
    if (entry.type === "run:finished") this.ended = entry.payload.status;
    else if (entry.type === "run:resumed") this.#reopen(entry.payload.reason === "asked");
    else if (entry.node_id !== null) this.#applyToNode(entry, entry.node_id, this.node(entry.node_id));
  }

  #applyToNode(entry: Entry, id: string, node: NodeState): void {
    switch (entry.type) {
      case "agent:dispatch":
        node.status = "running";
        node.attempt = entry.attempt;
        node.seq = this.seq;
        return;
      case "agent:dispatch:complete":
        node.output = entry.payload.output;
        if (!node.fellBack) node.error = null;
        return this.#settle(id, node, "succeeded", entry.timestamp);
      case "agent:dispatch:failed":
        return this.#recover(id, node, entry.payload, entry.timestamp);
      case "node:skipped":
        node.error = entry.payload.error;
        return this.#settle(id, node, "skipped", entry.timestamp);
      case "node:paused":
        node.status = "paused";
        node.inDoubt = entry.payload.keys;
        return;
      case "tool:answered":
        callAt(node, entry.payload.key).approved = entry.payload.approved;
        node.inDoubt = node.inDoubt?.filter((key) => key !== entry.payload.key);
        if (node.inDoubt?.length === 0) node.status = "running";
        return;
      default:
        return this.#applyToCall(entry, id, node);
    }
  }

  #applyToCall(entry: Entry, id: string, node: NodeState): void {
    switch (entry.type) {
      case "tool:use":
        return this.#begin(node, entry.payload, undefined, entry.payload);
      case "llm:request":
        return this.#begin(node, entry.payload, undefined);
      case "tool:result":
        return end(node, entry.payload, outcomeOf(entry.payload));
      case "llm:completion": {
        const { content, reasoning, tool_calls, finish_reason, usage } = entry.payload;
        this.usage.calls++;
        callAt(node, entry.payload.key).generated = usage.output_tokens;
        this.#charge(entry.payload);
        return end(node, entry.payload, {
          output: { content, reasoning, tool_calls, finish_reason, usage } as unknown as Json,
        });
      }
      case "llm:error":
        if (entry.payload.usage) this.#charge(entry.payload as Bill);
        return end(
          node,
          entry.payload,
          entry.payload.retry_ms === undefined ? { error: entry.payload.error } : undefined,
        );
      case "board:write": {
        const { key, order, change } = entry.payload;
        this.writes.push({
          node_id: id,
          attempt: entry.attempt,
          key,
          order,
          entry: entry.payload.entry,
          change,
        });
        // The board may report a write that an attempt left behind.
        if (node.status !== "running" || node.attempt !== entry.attempt) return;
        return this.#begin(node, entry.payload, { output: change.op === "update" ? change.value : null });
      }
      case "agent:message":
        this.messages.push(entry.payload.message);
        return this.#begin(node, entry.payload, { output: entry.payload.message as unknown as Json });
      case "step:result":
        return this.#begin(node, entry.payload, outcomeOf(entry.payload));
      default:
    }
  }

  #begin(
    node: NodeState,
    call: { key: string; hash: string; order_dependent?: true },
    outcome: Outcome | undefined,
    use?: CallRecord["use"],
  ): void {
    if (call.order_dependent) this.orderDependent = true;
    (node.calls ??= new Map()).set(call.key, { hash: call.hash, seq: this.seq, use, outcome });
  }

  #charge({ usage, cost_usd }: Bill): void {
    this.usage.input_tokens += usage.input_tokens;
    this.usage.output_tokens += usage.output_tokens;
    // In whole billionths, so that the sum is the same in any order.
    if (cost_usd !== null) this.usage.cost_usd = Math.round((this.usage.cost_usd + cost_usd) * 1e9) / 1e9;
    else this.usage.unpriced_calls++;
  }

  #recover(id: string, node: NodeState, failed: Payloads["agent:dispatch:failed"], timestamp: number): void {
    node.error = failed.error;
    if (failed.error.code === "timeout" || (failed.next !== "fail" && failed.next !== "retry"))
      this.orderDependent = true;
    switch (failed.next) {
      case "retry":
      case "fallback":
        node.failures = failed.next === "retry" ? node.failures + 1 : 0;
        node.fellBack ||= failed.next === "fallback";
        node.retryAt = failed.retry_at;
        this.#leaveAttempt(node, "pending");
        this.ready.push(this.graph.index.get(id) as number);
        return;
      case "default":
        node.output = failed.output;
        node.fellBack = true;
        return this.#settle(id, node, "succeeded", timestamp);
      case "skip":
        return this.#settle(id, node, "skipped", timestamp);
      case "fail":
        node.blockedBy = id;
        return this.#settle(id, node, "failed", timestamp);
    }
  }

  #leaveAttempt(node: NodeState, status: NodeStatus): void {
    node.status = status;
    node.seq = this.seq;
    node.calls = node.inDoubt = undefined;
    node.clockMs = 0;
  }

  #settle(id: string, node: NodeState, status: NodeStatus, timestamp: number): void {
    this.#leaveAttempt(node, status);
    node.settledAt = timestamp;
    for (const index of this.graph.dependents[this.graph.index.get(id) as number] ?? []) {
      const dependent = this.nodes[index] as NodeState;
      if (--dependent.waitingFor > 0) continue;
      // The first in plan order, so that the cause given does not depend on timing.
      dependent.blockedBy = this.#dependenciesOf(index).find(
        ({ blockedBy }) => blockedBy !== undefined,
      )?.blockedBy;
      dependent.seq = this.seq;
      this.ready.push(index);
    }
  }

  #dependenciesOf(index: number): NodeState[] {
    return (this.graph.dependencies[index] ?? []).map((dependency) => this.nodes[dependency] as NodeState);
  }

  /** When a user asks for it, failed nodes get a fresh start, and with them those that they held back. */
  #reopen(retryFailed: boolean): void {
    this.ended = undefined;
    if (!retryFailed) return;
    this.resumedAt = this.seq;
    this.nodes.forEach((node, index) => {
      if (node.blockedBy !== undefined) {
        Object.assign(node, {
          status: "pending",
          error: null,
          blockedBy: undefined,
          failures: 0,
          fellBack: false,
          seq: this.seq,
        });
      }
      node.waitingFor = this.#dependenciesOf(index).filter(
        ({ status }) => status !== "succeeded" && status !== "skipped",
      ).length;
    });
  }
}

function callAt({ calls }: NodeState, key: string): CallRecord {
  return calls?.get(key) as CallRecord;
}

function end(node: NodeState, call: { key: string; clock_ms: number }, outcome: Outcome | undefined): void {
  callAt(node, call.key).outcome = outcome;
  node.clockMs = call.clock_ms;
}

function outcomeOf(outcome: Outcome): Outcome {
  return "error" in outcome ? { error: outcome.error } : { output: outcome.output };
}
