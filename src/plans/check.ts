import type { ZodType } from "zod";
import type { Plan, PlanNode } from "../protocol/plan.ts";
import { checkLinks } from "./check-links.ts";
import { suggest } from "./nearest.ts";
import { compileSchema } from "./output-schema.ts";
import { Problems } from "./problems.ts";
import { readPlan, type Entry } from "./read-plan.ts";
import { findSchemaFaults } from "./schema-faults.ts";
import { quote } from "./wording.ts";

/** The names that a plan may use. */
export interface KnownNames {
  readonly roles: readonly string[];
  readonly models: readonly string[];
  readonly tools: readonly string[];
  readonly patterns: readonly string[];
}

export interface CheckedPlan {
  /** A fresh copy, in plain JSON, with its nodes in the order written. */
  readonly plan: Plan;
  /** By node id, the zod schemas that mean more than their JSON Schema, and so must be run on the host. */
  readonly parsers: ReadonlyMap<string, ZodType>;
}

/** Throws one InputError that lists the plan's problems. `source` says where the plan came from. */
export function checkPlan(value: unknown, known: KnownNames, source: string): CheckedPlan {
  const problems = new Problems(source);
  const { heading, entries } = readPlan(value, problems);
  const nodes: PlanNode[] = [];
  const parsers = new Map<string, ZodType>();
  for (const entry of entries) {
    const { node, owner, zod } = entry;
    if (!node) continue;
    nodes.push(node);
    if (zod && !zod.complete) parsers.set(node.node_id, zod.parser);
    checkNames(node, owner, known, problems);
    checkOutputSchema(node, entry, problems);
  }
  checkLinks(entries, problems);
  problems.throwIfAny();
  return { plan: { ...heading!, nodes }, parsers };
}

/** For a plan from the journal. It was sound when it began, but what it names may be gone. */
export function checkStoredPlan({ nodes }: Plan, known: KnownNames, source: string): void {
  const problems = new Problems(source);
  for (const node of nodes) checkNames(node, `node ${quote(node.node_id)}`, known, problems);
  problems.throwIfAny();
}

/** For a plan from outside whose names are yet to be given a meaning. */
export function checkPlanShape(value: unknown, source: string): void {
  const problems = new Problems(source);
  checkLinks(readPlan(value, problems).entries, problems);
  problems.throwIfAny();
}

function checkNames(node: PlanNode, owner: string, known: KnownNames, problems: Problems): void {
  const need = (kind: "role" | "model" | "tool" | "pattern", name: string | undefined, where = "") => {
    const names = known[`${kind}s`];
    if (name === undefined || names.includes(name)) return;
    problems.add(() => `${owner} has the unknown ${kind} ${quote(name)}${where}. ${suggest(name, names)}`);
  };
  if ("agent_role" in node) {
    need("role", node.agent_role);
    need("model", node.model);
  } else if ("tool" in node) {
    need("tool", node.tool);
  } else {
    need("pattern", node.pattern);
  }

  const fallback = node.fallback_strategy;
  if (typeof fallback !== "object" || "default" in fallback) return;
  if ("agent_role" in node) {
    need("role", fallback.role, ' in "fallback_strategy"');
    need("model", fallback.model, ' in "fallback_strategy"');
  } else {
    const mend = 'Use "fail", "skip" or a "default" value';
    problems.add(`${owner} is not an agent, so its "fallback_strategy" cannot be a role or model. ${mend}.`);
  }
}

function checkOutputSchema(node: PlanNode, { owner, zod }: Entry, problems: Problems): void {
  const { output_schema: schema, fallback_strategy: fallback } = node;
  if (!schema) return;
  // What zod writes is sound, and may carry its user's metadata as keywords.
  const faults = zod ? [] : findSchemaFaults(schema);
  for (const fault of faults) problems.add(`${owner}: "output_schema" ${fault}`);
  if (faults.length > 0 || typeof fallback !== "object" || !("default" in fallback)) return;
  const misfit = compileSchema(schema)(fallback.default);
  if (misfit) problems.add(`${owner}: the fallback's "default" does not fit "output_schema": ${misfit}.`);
}
