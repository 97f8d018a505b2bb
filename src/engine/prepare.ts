import type { ZodType } from "zod";
import type { Brief } from "../actors/brief.ts";
import { actorOf, cast, type Casting } from "../plans/casting.ts";
import { type CheckedPlan, checkPlan, checkStoredPlan } from "../plans/check.ts";
import { toJson } from "../plans/json-value.ts";
import { parseWith } from "../plans/parse-with.ts";
import { Problems } from "../plans/problems.ts";
import { listReferences } from "../plans/references.ts";
import { quote } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import type { Plan, PlanNode } from "../protocol/plan.ts";
import type { Role } from "../protocol/role.ts";
import type { Registry } from "./registry.ts";

/** A plan that is ready to run. */
export interface Prepared {
  readonly plan: Plan;
  /** A `Brief`, as JSON. */
  readonly brief: string;
  readonly parsers: ReadonlyMap<string, ZodType>;
  /** One sentence for each key that the plan needs and the environment lacks. */
  readonly missingKeys: readonly string[];
}

/** Finds all that can be found wrong before a model is called, and fixes what the plan's names stand for. */
export async function prepare(given: unknown, registry: Registry, source: string): Promise<Prepared> {
  const { plan, parsers } = checkPlan(given, registry.names, source);
  const problems = new Problems(source);
  const nodes: PlanNode[] = [];
  for (const node of plan.nodes) {
    const input = "agent_role" in node ? undefined : registry.functions.get(actorOf(node))?.input;
    if (input) await checkArgs(node, input, problems);
    const parser = parsers.get(node.node_id);
    nodes.push(parser ? await withParsedDefault(node, parser, problems) : node);
  }
  problems.throwIfAny();
  return bind({ plan: { ...plan, nodes }, parsers }, registry);
}

/** A stored plan is not checked again: its defaults have been transformed, and its schemas no longer look like zod's. */
export function prepareStored(plan: Plan, registry: Registry, source: string): Prepared {
  checkStoredPlan(plan, registry.names, source);
  return bind({ plan, parsers: new Map() }, registry);
}

function bind({ plan, parsers }: CheckedPlan, { roles, table, listings }: Registry): Prepared {
  const used = new Map<string, Role>();
  const missingKeys = new Map<string, string>();
  for (const node of plan.nodes) {
    for (const { role, model } of castingsOf(node, roles)) {
      used.set(role.name, role);
      const variable = table.models[model]?.missing_key;
      if (!variable || missingKeys.has(variable)) continue;
      missingKeys.set(
        variable,
        `node ${quote(node.node_id)} uses the model ${quote(model)}, whose key is missing. Set ${variable}, or name another server with a base URL and a model.`,
      );
    }
  }
  const brief: Brief = {
    plan,
    catalog: { roles: Object.fromEntries(used), models: table.models, tools: listings },
    parsedNodes: [...parsers.keys()],
  };
  return { plan, brief: JSON.stringify(brief), parsers, missingKeys: [...missingKeys.values()] };
}

export function requireKeys({ missingKeys }: Prepared, source: string): void {
  if (missingKeys.length > 0) throw new InputError(source, missingKeys);
}

function castingsOf(node: PlanNode, roles: ReadonlyMap<string, Role>): Casting[] {
  return "agent_role" in node
    ? [false, true].map((fellBack) => cast(node, fellBack, (name) => roles.get(name) as Role))
    : [];
}

/** Arguments that refer to other nodes can be checked only once those have run. */
async function checkArgs(node: PlanNode, input: ZodType, problems: Problems): Promise<void> {
  const args = ("args" in node ? node.args : undefined) ?? {};
  if (!listReferences(args).next().done) return;
  const parsed = await parseWith(input, args);
  if ("problem" in parsed)
    problems.add(
      `node ${quote(node.node_id)}: its "args" do not fit ${quote(actorOf(node))}: ${parsed.problem}.`,
    );
}

/** A default stands in for an output, so it passes through the same transforms. */
async function withParsedDefault(node: PlanNode, parser: ZodType, problems: Problems): Promise<PlanNode> {
  const strategy = node.fallback_strategy;
  if (typeof strategy !== "object" || !("default" in strategy)) return node;
  const parsed = await parseWith(parser, strategy.default);
  if ("value" in parsed)
    return { ...node, fallback_strategy: { default: toJson(parsed.value, "The default") } };
  problems.add(
    `node ${quote(node.node_id)}: the fallback's "default" does not fit "output_schema": ${parsed.problem}.`,
  );
  return node;
}
