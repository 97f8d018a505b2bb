import type { ZodType } from "zod";
import type { Brief } from "../actors/brief.ts";
import { DEEPSEEK_BASE_URL } from "../models/deepseek.ts";
import { actorOf, cast, type Casting } from "../plans/casting.ts";
import { type CheckedPlan, checkPlan, checkStoredPlan } from "../plans/check.ts";
import { toJson } from "../plans/json-value.ts";
import { Memo } from "../plans/memo.ts";
import { parseWith } from "../plans/parse-with.ts";
import { Problems } from "../plans/problems.ts";
import { listReferences } from "../plans/references.ts";
import { quote } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Plan, PlanNode } from "../protocol/plan.ts";
import type { Role } from "../protocol/role.ts";
import type { Registry } from "./registry.ts";
import type { Redact } from "../plans/redact.ts";

/** A plan that is ready to run. */
export interface Prepared {
  readonly plan: Plan;
  /** A `Brief`, as JSON. */
  readonly brief: string;
  readonly parsers: ReadonlyMap<string, ZodType>;
  /** One sentence for each key that the plan needs and the environment lacks. */
  readonly missingKeys: readonly string[];
  /** By node, a model of its own that has no prices. */
  readonly unpriced: ReadonlyMap<string, string>;
  /** The models that are DeepSeek's, and whether the plan is sure to use each or could. */
  readonly deepSeek: readonly { readonly name: string; readonly used: boolean; readonly hasKey: boolean }[];
}

/** A service starts the same few plans again and again, so each is checked once. */
export class Preparer {
  readonly #registry: Registry;
  #memo = new Memo<Promise<Prepared>>();

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  prepare(plan: unknown, source: string): Promise<Prepared> {
    const make = () => prepare(plan, this.#registry, source);
    const text = asPlainText(plan);
    return text === undefined ? make() : this.#memo.get(source + text, make);
  }

  /** For when what a name stands for has changed. */
  forget(): void {
    this.#memo = new Memo();
  }
}

/** Undefined for a plan that holds more than JSON can say, such as a zod schema. */
function asPlainText(plan: unknown): string | undefined {
  try {
    return JSON.stringify(toJson(plan, "The plan", LIMITS.planBytes));
  } catch {
    return undefined;
  }
}

/** Finds all that can be found wrong before a model is called, and fixes what the plan's names stand for. */
export async function prepare(given: unknown, registry: Registry, source: string): Promise<Prepared> {
  const { plan, parsers } = checkPlan(given, registry.names, source);
  const problems = new Problems(source);
  const nodes: PlanNode[] = [];
  for (const node of plan.nodes.map((written) => redactNode(written, registry.redact))) {
    if (node.cacheable) checkCacheable(node, registry, problems);
    const input = "agent_role" in node ? undefined : registry.functions.get(actorOf(node))?.input;
    if (input) await checkArgs(node, input, problems);
    const parser = parsers.get(node.node_id);
    nodes.push(parser ? await withParsedDefault(node, parser, problems) : node);
  }
  problems.throwIfAny();
  return bind({ plan: { ...plan, root_task: registry.redact(plan.root_task), nodes }, parsers }, registry);
}

/** A stored plan is not checked again: its defaults have been transformed, and its schemas no longer look like zod's. */
export function prepareStored(plan: Plan, registry: Registry, source: string): Prepared {
  checkStoredPlan(plan, registry.names, source);
  return bind({ plan, parsers: new Map() }, registry);
}

function bind({ plan, parsers }: CheckedPlan, { roles, table, listings, redactions }: Registry): Prepared {
  const used = new Map<string, Role>();
  const unpriced = new Map<string, string>();
  const usedModels = new Set<string>();
  const missingKeys = new Map<string, string>();
  for (const node of plan.nodes) {
    if ("pattern" in node) usedModels.add("general");
    for (const { role, model } of castingsOf(node, roles)) {
      used.set(role.name, role);
      usedModels.add(model);
      if (!table.models[model]?.prices) unpriced.set(node.node_id, model);
      const variable = table.models[model]?.missing_key;
      if (!variable || missingKeys.has(variable)) continue;
      missingKeys.set(
        variable,
        `node ${quote(node.node_id)} uses the model ${quote(model)}, whose key is missing. Set ${variable}, or name another server with a base URL and a model.`,
      );
    }
  }
  const servers: Record<string, string | null> = {};
  const deepSeek = [];
  for (const [name, { endpoint, provider, missing_key }] of Object.entries(table.models)) {
    if (provider.id === DEEPSEEK_BASE_URL && endpoint)
      deepSeek.push({ name, used: usedModels.has(name), hasKey: !missing_key });
    else servers[name] = endpoint ? provider.id : null;
  }
  const brief: Brief = {
    plan,
    catalog: { roles: Object.fromEntries(used), models: table.models, tools: listings, redactions },
    servers,
    parsedNodes: [...parsers.keys()],
  };
  return {
    plan,
    brief: JSON.stringify(brief),
    parsers,
    missingKeys: [...missingKeys.values()],
    unpriced,
    deepSeek,
  };
}

/** Enough to end a run without running any of it, so its names need not be known. */
export function idle(plan: Plan): Pick<Prepared, "brief" | "parsers"> {
  const brief: Brief = {
    plan,
    catalog: { roles: {}, models: {}, tools: {}, redactions: [] },
    parsedNodes: [],
    servers: {},
  };
  return { brief: JSON.stringify(brief), parsers: new Map() };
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

function redactNode(node: PlanNode, redact: Redact): PlanNode {
  const texts = Object.entries(node).filter(([field]) =>
    ["description", "acceptance", "args"].includes(field),
  );
  const strategy = node.fallback_strategy;
  const hasDefault = typeof strategy === "object" && "default" in strategy;
  return {
    ...node,
    ...Object.fromEntries(texts.map(([field, value]) => [field, redact<unknown>(value)])),
    ...(hasDefault && { fallback_strategy: { default: redact(strategy.default) } }),
  };
}

/** A result from the cache has no effects, so a node that is meant to have some cannot come from it. */
function checkCacheable(node: PlanNode, { roles, listings, embedder }: Registry, problems: Problems): void {
  const owner = `node ${quote(node.node_id)}`;
  const tools =
    "agent_role" in node ? castingsOf(node, roles).flatMap(({ role }) => role.tools) : [actorOf(node)];
  const effectful = tools.find((name) => listings[name]?.effect !== "pure");
  if (effectful)
    problems.add(`${owner} cannot be "cacheable", since the tool ${quote(effectful)} is not "pure".`);
  if (typeof node.cacheable !== "object" || node.cacheable.similarity === undefined) return;
  if (!("agent_role" in node))
    problems.add(`${owner} is not an agent, so it has no wording for "similarity" to compare. Remove that.`);
  else if (!embedder)
    problems.add(`${owner} matches by "similarity", which needs "embeddings" in the configuration.`);
}
