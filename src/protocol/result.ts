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
}

/** A `"once"` call that began and left no result. It may or may not have had its effect. */
export interface Doubt {
  readonly id: string;
  readonly node_id: string;
  readonly tool: string;
  readonly args: Json;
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
