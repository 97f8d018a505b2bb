import type { Patch } from "immer";
import type { Json } from "./json.ts";

/** A change to one blackboard entry, as data. The last three commute. */
export type Change =
  | { readonly op: "set" | "update"; readonly value: Json }
  | { readonly op: "patch"; readonly patches: readonly Patch[] }
  | { readonly op: "increment"; readonly by: number }
  | { readonly op: "append" | "union"; readonly items: readonly Json[] };

export interface Write {
  readonly node_id: string;
  readonly attempt: number;
  /** Where the call stands in its node's program, whatever the timing: two numbers for each enclosing scope. */
  readonly order: readonly number[];
  readonly entry: string;
  readonly change: Change;
}
