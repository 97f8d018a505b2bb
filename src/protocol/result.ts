import type { Failure } from "./errors.ts";
import type { Json } from "./json.ts";

export type RunStatus = "running" | "succeeded" | "failed" | "paused" | "cancelled";
export type NodeStatus = RunStatus | "pending" | "skipped";

export interface Usage {
  /** Model calls that were answered. */
  readonly calls: number;
  readonly input_tokens: number;
  readonly output_tokens: number;
  readonly cost_usd: number;
  /** Calls to models with no known prices, which `cost_usd` leaves out. */
  readonly unpriced_calls: number;
  /** Tries that may have been billed and reported no usage. The figures above hold an estimate for each. */
  readonly estimated_calls: number;
}

export interface NodeResult<Output = unknown> {
  readonly status: NodeStatus;
  /** Null unless the node succeeded. */
  readonly output: Output | null;
  /** Why it failed, was skipped or fell back. */
  readonly error: Failure | null;
  readonly attempts: number;
  /** Present when the output came from its `fallback_strategy`. */
  readonly fallback?: true;
  /** Present when a weaker model stood in for the one that it asked for. */
  readonly degraded?: true;
  /** Present when the output is an earlier run's, for the same task or a similar one. */
  readonly cached?: "exact" | "similar";
}

/** A `"once"` call that began and left no result. It may or may not have had its effect. */
export interface Doubt {
  readonly id: string;
  readonly node_id: string;
  readonly tool: string;
  readonly args: Json;
}

/** A node's start or its output, a tool call, or what a `step.approve` asked. */
export type ApprovalKind = "start" | "output" | "tool" | "question";

export interface Approval {
  readonly id: string;
  readonly node_id: string;
  readonly kind: ApprovalKind;
  /** What there is to judge. An answer holds for exactly this. */
  readonly subject: Json;
}

export interface Decision {
  readonly approved: boolean;
  readonly feedback?: string;
}

export interface RunResult<Outputs = Record<string, unknown>> {
  readonly run_id: string;
  readonly task_id: string;
  readonly status: RunStatus;
  readonly nodes: { readonly [Id in keyof Outputs]: NodeResult<Outputs[Id]> };
  readonly board: Readonly<Record<string, Json>>;
  readonly usage: Usage;
  /** Whether the same answers in another order could have given another result. */
  readonly order_dependent: boolean;
  /** The calls that wait for `approve` or `reject`. */
  readonly in_doubt: readonly Doubt[];
  /** The questions that wait for `approve` or `reject`. */
  readonly approvals: readonly Approval[];
  /** The nodes that wait for a higher budget. */
  readonly over_budget: readonly string[];
}

export interface RunSummary {
  readonly run_id: string;
  readonly task_id: string;
  readonly root_task: string;
  readonly status: RunStatus;
  /** Milliseconds since 1970. */
  readonly started_at: number;
  readonly updated_at: number;
}

/** The first place where today's code or prompts part from a run's journal. */
export interface Divergence {
  readonly node_id: string;
  readonly attempt: number;
  /** Of the call within the attempt, or null for the attempt's end. */
  readonly key: string | null;
  readonly reason: string;
  readonly recorded: unknown;
  readonly today: unknown;
}

export interface Replay {
  readonly run_id: string;
  /** How much was replayed, up to any divergence. The tokens are those of the recorded answers. */
  readonly attempts: number;
  readonly calls: number;
  readonly tokens: number;
  readonly divergence: Divergence | null;
}
