import type { ZodType } from "zod";
import type { Json, JsonSchema } from "./json.ts";
import type { MessageType } from "./message.ts";
import type { Priority } from "./priority.ts";
import type { Cap } from "./budget.ts";

/** What becomes of a node once its retries are spent. */
export type FallbackStrategy =
  "fail" | "skip" | { readonly default: Json } | { readonly role?: string; readonly model?: string };

/** Inside `args`, stands for the run's input or an ancestor's output, or for a dotted path within it. */
export interface Reference {
  readonly $from: string;
  readonly path?: string;
}

/** The `$from` that names the run's input. No node may have this id. */
export const RUN_INPUT = "$input";

interface CommonFields<Schema> {
  readonly node_id: string;
  readonly description?: string;
  readonly depends_on?: readonly string[];
  readonly priority?: Priority;
  /** The board keys that it may change beside its own. */
  readonly writes?: readonly string[];
  /** The broadcasts that it hears, beside those of its role. */
  readonly subscribes?: readonly MessageType[];
  readonly timeout_sec?: number;
  readonly max_retries?: number;
  readonly fallback_strategy?: FallbackStrategy;
  readonly output_schema?: Schema;
  /** The most that one attempt may generate, reasoning included. */
  readonly token_budget?: number;
  /** The most that all its attempts may spend. At that, the run pauses. */
  readonly budget?: Cap;
  /** Pauses for a person's word on its start (`true` too), or on its output. */
  readonly approval?: boolean | "before" | "after";
  /** Lets it reuse an earlier run's output. `files` are further inputs; `similarity` accepts a task that is worded alike. */
  readonly cacheable?: boolean | { readonly files?: readonly string[]; readonly similarity?: number };
}

export interface AgentNode<Schema = JsonSchema> extends CommonFields<Schema> {
  readonly description: string;
  readonly agent_role: string;
  readonly model?: string;
  readonly acceptance?: string | readonly string[];
  readonly max_turns?: number;
}

export interface ToolNode<Schema = JsonSchema> extends CommonFields<Schema> {
  readonly tool: string;
  readonly args?: Json;
}

export interface PatternNode<Schema = JsonSchema> extends CommonFields<Schema> {
  readonly pattern: string;
  readonly args?: Json;
}

export type PlanNode<Schema = JsonSchema> = AgentNode<Schema> | ToolNode<Schema> | PatternNode<Schema>;

/** A plan as pure data: what files hold and the journal stores. */
export interface Plan<Schema = JsonSchema> {
  readonly task_id: string;
  readonly root_task: string;
  readonly nodes: readonly PlanNode<Schema>[];
}

declare const outputs: unique symbol;

/** A plan as a program gives it: schemas may be zod's, and the builder adds each node's output type. */
export interface PlanInput<Outputs = Record<string, unknown>> extends Plan<JsonSchema | ZodType> {
  readonly [outputs]?: Outputs;
}
