import type { Write } from "./board.ts";
import type { Failure } from "./errors.ts";
import type { Json } from "./json.ts";
import type { AgentMessage } from "./message.ts";
import type { ChatMessage, Completion, TokenUsage } from "./model.ts";
import type { Plan } from "./plan.ts";
import type { ApprovalKind, Decision, RunStatus } from "./result.ts";
import type { Injection, Text } from "./step.ts";
import type { Effect } from "./tool.ts";
import type { Budget, Reservation } from "./budget.ts";

/** Names a call within an attempt, with a hash of what it asked. */
interface Keyed {
  readonly key: string;
  readonly hash: string;
}

export type Outcome = { readonly output: Json } | { readonly error: Failure };

/** The end of a slow call, with how much of the node's `timeout_sec` had been used by then. */
interface Timed {
  readonly key: string;
  readonly clock_ms: number;
}

export interface Bill {
  readonly usage: TokenUsage;
  /** Null for a model with no known prices. */
  readonly cost_usd: number | null;
  /** The server reported no usage, so it was judged from the length of the text. */
  readonly estimated?: true;
}

export type Servers = Readonly<Record<string, string | null>>;

/** What follows a failed attempt. */
export type Recovery =
  | { readonly next: "retry" | "fallback"; readonly retry_at: number }
  | { readonly next: "default"; readonly output: Json }
  | { readonly next: "skip" | "fail" };

/** Every kind of event, with its payload. */
export interface Payloads {
  /** `parsed_nodes` have zod schemas that JSON cannot hold, so a resume needs the plan again. */
  "run:started": {
    plan: Plan;
    input: Json;
    trace_id: string;
    parsed_nodes: readonly string[];
    /** By name, the server of each model that was not DeepSeek's. Null stands for an adapter. */
    servers: Servers;
    budget?: Budget;
    forked_from?: { run_id: string; node_id: string };
  };
  /** Only when it is `asked` do failed nodes get another go. It is `continued` by an answer or a fork, and `recovered` from a crash. */
  "run:resumed": { reason: "asked" | "continued" | "recovered"; budget?: Budget };
  "run:finished": { status: Exclude<RunStatus, "running"> };
  /** `agent` is the role, tool or pattern. A `reused` node did its work in the run that this one was forked from. */
  "agent:dispatch": { agent: string; thread: number; model?: string; message?: AgentMessage; reused?: true };
  "agent:dispatch:complete": {
    output: Json;
    message?: AgentMessage;
    degraded?: true;
    cached?: "exact" | "similar";
  };
  /** Its agent died, and another takes up the same attempt. */
  "agent:lost": { error: Failure };
  "agent:dispatch:failed": { error: Failure } & Recovery;
  /** `order` is its place in its sender's program. */
  "agent:message": Keyed & { message: AgentMessage; order?: readonly number[]; order_dependent?: true };
  "node:skipped": { error: Failure };
  "node:paused": { keys: readonly string[]; over_budget?: true };
  "approval:requested": Keyed & { kind: ApprovalKind; subject: Json };
  /** The answer to such a request, or for a call in doubt. */
  "approval:answered": { key: string } & Decision;
  "context:injection": Injection;
  /** The prompt is the first `kept` messages of the request `continues`, and then `messages`. */
  "llm:request": Keyed & {
    model: string;
    continues?: string;
    kept: number;
    messages: readonly ChatMessage<Text>[];
    tools: readonly string[];
    temperature?: number;
    max_tokens?: number;
    reserved: Reservation;
  };
  /** `degraded` marks an answer from the fallback of the model that was asked for. */
  "llm:completion": Timed & Bill & Omit<Completion, "usage"> & { model: string; degraded?: true };
  /** With `retry_ms` the call is tried again; without, this is its end. `billed: false` means that it cost nothing. */
  "llm:error": Timed & Partial<Bill> & { model: string; error: Failure; retry_ms?: number; billed?: false };
  "tool:use": Keyed & { tool: string; effect: Effect; args: Json };
  "tool:result": Timed & Outcome & { tool: string };
  "board:write": Keyed & Omit<Write, "node_id" | "attempt"> & { order_dependent?: true };
  /** A read, a clock, a random number, or a refused write or message. */
  "step:result": Keyed &
    Outcome & { kind: string; entry?: string; order?: Write["order"]; order_dependent?: true };
}

export type EventType = keyof Payloads;

export type Happening = {
  [Type in EventType]: { readonly type: Type; readonly payload: Readonly<Payloads[Type]> };
}[EventType];

/** An event as the journal holds it. Its `seq` is its place there, and its ids follow from that. */
export type Entry = Happening & {
  readonly timestamp: number;
  /** The `seq` of the event that caused it; 0 for the first. */
  readonly parent: number;
  readonly node_id: string | null;
  readonly attempt: number;
};

export type RunEvent = Happening & {
  /** From 1, with no gaps. */
  readonly seq: number;
  /** Milliseconds since 1970. */
  readonly timestamp: number;
  readonly trace_id: string;
  readonly span_id: string;
  readonly parent_span_id: string | null;
  /** `"orchestrator"`, or a node's id and its attempt, as in `"design#1"`. */
  readonly agent_id: string;
  readonly node_id: string | null;
};
