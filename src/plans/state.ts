import type { Write } from "../protocol/board.ts";
import type { Bill, Entry, Outcome, Payloads } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import { type AgentMessage, PERSON } from "../protocol/message.ts";
import type { NodeStatus, RunStatus } from "../protocol/result.ts";
import { buildGraph, type Graph } from "./graph.ts";
import { Spending } from "./spending.ts";
import { type CallRecord, isSettled, NodeState } from "./node-state.ts";
import { Crossings } from "./crossings.ts";

export type KeyedWrite = Write & { readonly key: string };
/** A message, with its attempt and then its place in that attempt's program. */
export type Letter = { readonly message: AgentMessage; readonly order: readonly number[] };
type Started = Extract<Entry, { type: "run:started" }>;

/** All that is known of a run: a fold of its events, and of nothing else. */
export class RunState {
  readonly start: Started["payload"];
  readonly graph: Graph;
  readonly nodes: readonly NodeState[];
  readonly writes: KeyedWrite[] = [];
  readonly messages: Letter[] = [];
  readonly spending: Spending;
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
    this.spending = new Spending((id) => graph.nodes[graph.index.get(id) as number]?.budget);
    if (start.budget) this.spending.setBudget(start.budget);
  }

  node(id: string): NodeState {
    return this.nodes[this.graph.index.get(id) as number] as NodeState;
  }

  apply(entry: Entry): void {
    this.seq++;
    if (entry.node_id === null) this.spending.forfeit();
    if (entry.type === "run:finished") this.ended = entry.payload.status;
    else if (entry.type === "run:resumed") this.#reopen(entry.payload);
    else if (entry.node_id !== null) this.#applyToNode(entry, entry.node_id, this.node(entry.node_id));
  }

  #applyToNode(entry: Entry, id: string, node: NodeState): void {
    switch (entry.type) {
      case "agent:dispatch":
        node.status = "running";
        node.attempt = entry.attempt;
        node.degraded = node.entangled = false;
        node.seq = this.seq;
        return;
      case "agent:dispatch:complete":
        node.output = entry.payload.output;
        node.cached = entry.payload.cached;
        node.degraded = entry.payload.degraded === true;
        if (!node.fellBack) node.error = null;
        return this.#settle(id, node, "succeeded", entry.timestamp);
      case "agent:dispatch:failed":
        return this.#recover(id, node, entry.payload, entry.timestamp);
      case "node:skipped":
        node.error = entry.payload.error;
        return this.#settle(id, node, "skipped", entry.timestamp);
      case "agent:lost":
        return this.spending.forfeit(id);
      case "node:paused":
        this.spending.forfeit(id);
        node.status = "paused";
        node.held = entry.payload.keys;
        node.overBudget = entry.payload.over_budget === true;
        this.orderDependent ||= node.overBudget;
        return this.#wakeIfFree(id, node);
      case "approval:answered":
        return this.#answer(id, node, entry);
      default:
        return this.#applyToCall(entry, id, node);
    }
  }

  #applyToCall(entry: Entry, id: string, node: NodeState): void {
    switch (entry.type) {
      case "tool:use":
        node.entangled ||= entry.payload.effect !== "pure";
        return this.#begin(node, entry.payload, undefined, entry.payload);
      case "approval:requested":
        this.#begin(node, entry.payload, undefined);
        callAt(node, entry.payload.key).question = entry.payload;
        return;
      case "llm:request":
        this.spending.reserve(id, entry.payload.key, entry.payload.reserved);
        return this.#begin(node, entry.payload, undefined);
      case "tool:result":
        return this.#end(node, entry.payload, outcomeOf(entry.payload));
      case "llm:completion": {
        const { content, reasoning, tool_calls, finish_reason, usage } = entry.payload;
        this.spending.usage.calls++;
        node.degraded ||= entry.payload.degraded === true;
        callAt(node, entry.payload.key).generated = usage.output_tokens;
        this.spending.settle(id, entry.payload.key, costOf(entry.payload));
        return this.#end(node, entry.payload, {
          output: { content, reasoning, tool_calls, finish_reason, usage } as unknown as Json,
        });
      }
      case "llm:error": {
        const { key, usage, billed, error, retry_ms } = entry.payload;
        this.spending.settle(
          id,
          key,
          usage ? costOf(entry.payload as Bill) : billed === false ? "free" : "unknown",
        );
        return this.#end(node, entry.payload, retry_ms === undefined ? { error } : undefined);
      }
      case "board:write": {
        const { key, order, change } = entry.payload;
        node.entangled = true;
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
        this.orderDependent ||= (node.crossings ??= new Crossings()).add(entry.payload.entry, order, change);
        return this.#begin(node, entry.payload, { output: change.op === "update" ? change.value : null });
      }
      case "agent:message":
        this.messages.push({
          message: entry.payload.message,
          order: [entry.attempt, ...(entry.payload.order ?? [])],
        });
        node.entangled = true;
        return this.#begin(node, entry.payload, { output: entry.payload.message as unknown as Json });
      case "step:result": {
        const { entry: read, order } = entry.payload;
        node.entangled ||= hearsOthers(entry.payload);
        if (read !== undefined && order)
          this.orderDependent ||= (node.crossings ??= new Crossings()).add(read, order);
        return this.#begin(node, entry.payload, outcomeOf(entry.payload));
      }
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
    (node.calls ??= new Map()).set(call.key, {
      hash: call.hash,
      seq: this.seq,
      endSeq: this.seq,
      use,
      outcome,
    });
  }

  #end(
    node: NodeState,
    { key, clock_ms }: { key: string; clock_ms: number },
    outcome: Outcome | undefined,
  ): void {
    const call = node.calls?.get(key);
    if (call) [call.outcome, call.endSeq] = [outcome, this.seq];
    node.clockMs = clock_ms;
  }

  #answer(
    id: string,
    node: NodeState,
    { payload, attempt, timestamp }: Extract<Entry, { type: "approval:answered" }>,
  ): void {
    const { key, ...decision } = payload;
    // A fork keeps the answer to a call in doubt, for its feedback, but not the call.
    const call = node.calls?.get(key);
    if (call) call.decision = decision;
    if (call?.question) [call.outcome, call.endSeq] = [{ output: decision }, this.seq];
    // A plain yes to a node's start or output is asked for again beside a cached output. Any other word shaped this one.
    const isPlainYes = decision.approved && decision.feedback === undefined;
    const kind = call?.question?.kind;
    node.entangled ||= !isPlainYes || (kind !== "start" && kind !== "output");
    if (decision.approved && decision.feedback !== undefined) {
      const own = `${id}/${attempt}/${key}/feedback`;
      const heading = { id: own, type: "review_verdict", source: PERSON, target: id, node_id: id } as const;
      const message: AgentMessage = {
        ...heading,
        payload: decision.feedback,
        priority: "high",
        timestamp,
        correlation_id: own,
      };
      this.messages.push({ message, order: [attempt] });
    }
    this.#wakeIfFree(id, node);
  }

  #wakeIfFree(id: string, node: NodeState): void {
    if (node.status !== "paused" || node.overBudget || node.held?.some((key) => !callAt(node, key).decision))
      return;
    node.status = "running";
    this.ready.push(this.graph.index.get(id) as number);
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
        this.#leaveAttempt(id, node, "pending");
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

  #leaveAttempt(id: string, node: NodeState, status: NodeStatus): void {
    this.spending.forfeit(id);
    node.status = status;
    node.seq = this.seq;
    node.calls = node.crossings = node.held = undefined;
    node.clockMs = 0;
  }

  #settle(id: string, node: NodeState, status: NodeStatus, timestamp: number): void {
    this.#leaveAttempt(id, node, status);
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
  #reopen({ reason, budget }: Payloads["run:resumed"]): void {
    this.ended = undefined;
    if (reason === "recovered") return;
    if (budget) this.spending.setBudget(budget);
    this.resumedAt = this.seq;
    this.nodes.forEach((node, index) => {
      node.overBudget = false;
      this.#wakeIfFree(this.graph.nodes[index]?.node_id ?? "", node);
      if (reason === "asked" && node.blockedBy !== undefined) {
        Object.assign(node, {
          status: "pending",
          error: null,
          blockedBy: undefined,
          failures: 0,
          fellBack: false,
          seq: this.seq,
        });
      }
      node.waitingFor = this.#dependenciesOf(index).filter(({ status }) => !isSettled(status)).length;
    });
  }
}

function callAt({ calls }: NodeState, key: string): CallRecord {
  return calls?.get(key) as CallRecord;
}

function hearsOthers(result: Payloads["step:result"]): boolean {
  if (result.kind !== "inbox") return result.kind === "read";
  return "output" in result && (result.output as readonly Json[]).length > 0;
}

function costOf({ usage: { input_tokens, output_tokens }, cost_usd, estimated }: Bill) {
  return { input_tokens, output_tokens, cost_usd, estimated };
}

function outcomeOf(outcome: Outcome): Outcome {
  return "error" in outcome ? { error: outcome.error } : { output: outcome.output };
}
