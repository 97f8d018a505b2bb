import type { ZodType } from "zod";
import type { ToolSpec } from "./model.ts";
import type { Step } from "./step.ts";

/**
 * What may happen when a call was cut short. A `"pure"` or `"idempotent"` one is made again, the latter with the
 * same `step.key` to deduplicate on. A `"once"` one is in doubt, and the run pauses to ask.
 */
export type Effect = "pure" | "idempotent" | "once";

/** A function over `step` that a plan can name. It runs again after a crash, and gets its finished calls back. */
export interface Pattern<Args = never, Output = unknown> {
  readonly name: string;
  readonly description?: string;
  /** Checks and types the arguments. */
  readonly input?: ZodType;
  /** The `import.meta.url` of a module that exports it. With one it runs on a worker thread, without on the host. */
  readonly module?: string;
  readonly run: (args: Args, step: Step) => Output | Promise<Output>;
}

export interface Tool<Args = never, Output = unknown> extends Pattern<Args, Output> {
  readonly description: string;
  /** By default `"once"`. */
  readonly effect?: Effect;
  /** Pauses the run before each call, until a person has seen its arguments. */
  readonly approval?: boolean;
}

/** A tool or pattern as agents on other threads know it. */
export interface Listing extends ToolSpec {
  readonly effect: Effect;
  readonly approval?: boolean;
  readonly module?: string;
}
