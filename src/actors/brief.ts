import { buildGraph, type Graph } from "../plans/graph.ts";
import { Memo } from "../plans/memo.ts";
import type { Servers } from "../protocol/event.ts";
import type { Model } from "../protocol/model.ts";
import type { Plan } from "../protocol/plan.ts";
import type { Role } from "../protocol/role.ts";
import type { Listing } from "../protocol/tool.ts";
import { freeze } from "../runtime/value.ts";
import type { Redaction } from "../plans/redact.ts";

/** Everything that a run's names stand for. It holds keys, so it is never journaled. */
export interface Catalog {
  readonly roles: Readonly<Record<string, Role>>;
  readonly models: Readonly<Record<string, Model>>;
  /** Patterns are among them, as tools without effects of their own. */
  readonly tools: Readonly<Record<string, Listing>>;
  readonly redactions: readonly Redaction[];
}

/** What a run starts with and keeps. It crosses threads as JSON text, which runs of one plan share. */
export interface Brief {
  readonly plan: Plan;
  readonly catalog: Catalog;
  readonly parsedNodes: readonly string[];
  readonly servers: Servers;
}

const briefs = new Memo<Brief & { readonly graph: Graph }>();

export function openBrief(text: string): Brief & { readonly graph: Graph } {
  return briefs.get(text, () => {
    const brief = freeze(JSON.parse(text) as Brief);
    return { ...brief, graph: buildGraph(brief.plan) };
  });
}

/** Never finds what `Object.prototype` has. */
export function lookUp<Value>(table: Readonly<Record<string, Value>>, name: string): Value | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
