import { z } from "zod";
import { fieldOf, messageOf, TroupeError } from "../protocol/errors.ts";
import type { Json, JsonObject } from "../protocol/json.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Plan, PlanNode } from "../protocol/plan.ts";
import { agentNodeSchema, patternNodeSchema, planSchema, toolNodeSchema } from "../protocol/schemas.ts";
import { isJsonArray, isJsonObject, toJson } from "./json-value.ts";
import type { Problems } from "./problems.ts";
import { formatCount, quote, quoteAll, type Path } from "./wording.ts";
import { convertZodSchema, isZodSchema, type ConvertedSchema } from "./zod-schema.ts";

/** One node as far as it could be read. */
export interface Entry {
  /** Known even for a faulty node, so that its dependents are not blamed as well. */
  readonly id: string | undefined;
  /** How a problem's sentence names it. */
  readonly owner: string;
  /** Undefined if it has a fault. */
  readonly node: PlanNode | undefined;
  /** Set if its `output_schema` was zod's. */
  readonly zod: ZodOrigin | undefined;
}

interface ZodOrigin extends ConvertedSchema {
  readonly parser: z.ZodType;
}

/** The field that makes a node one kind, and that kind's schema. */
const KINDS = { agent_role: agentNodeSchema, tool: toolNodeSchema, pattern: patternNodeSchema };
const KIND_FIELDS = Object.keys(KINDS) as (keyof typeof KINDS)[];

const outlineSchema = planSchema.extend({ nodes: z.array(z.unknown()).min(1) });
const anyKindSchema = agentNodeSchema
  .extend({ ...toolNodeSchema.shape, ...patternNodeSchema.shape })
  .partial();

/** Copies a plan as plain JSON and checks the form of each part. `heading` is undefined if it has a fault. */
export function readPlan(
  value: unknown,
  problems: Problems,
): { heading: Omit<Plan, "nodes"> | undefined; entries: Entry[] } {
  const given = fieldOf(value, "nodes");
  const written: readonly unknown[] = Array.isArray(given) ? given : [];
  refuseOversize(written, problems);
  const origins = convertSchemas(written, problems);
  const nodes = written.map((node, at) =>
    origins.has(at) ? { ...(node as object), output_schema: origins.get(at)?.schema } : node,
  );
  const plan = copy(origins.size > 0 ? { ...(value as object), nodes } : value, written, problems);
  const outline = problems.parse(outlineSchema, plan, "the plan");
  const copies = isJsonObject(plan) && isJsonArray(plan.nodes) ? plan.nodes : [];
  return {
    heading: outline && { task_id: outline.task_id, root_task: outline.root_task },
    entries: copies.map((node, at) => {
      const owner = ownerOf(node, at);
      return { id: idOf(node), owner, node: readNode(node, owner, problems), zod: origins.get(at) };
    }),
  };
}

function idOf(node: unknown): string | undefined {
  const id = fieldOf(node, "node_id");
  return typeof id === "string" || typeof id === "number" ? String(id) : undefined;
}

function ownerOf(node: unknown, at: number): string {
  const id = idOf(node);
  return id ? `node ${quote(id)}` : `node number ${at + 1}`;
}

function refuseOversize(nodes: readonly unknown[], problems: Problems): void {
  const refusePast = (limit: number, count: number, things: string) => {
    if (count <= limit) return;
    const fault = `has ${formatCount(count)} ${things}, past the limit of ${formatCount(limit)}`;
    problems.add(`the plan ${fault}. Split it into several runs.`);
    throw problems.toError();
  };
  refusePast(LIMITS.planNodes, nodes.length, "nodes");
  let edges = 0;
  for (const node of nodes) {
    const dependencies = fieldOf(node, "depends_on");
    if (Array.isArray(dependencies)) edges += dependencies.length;
  }
  refusePast(LIMITS.planEdges, edges, "dependencies");
}

/** By the node's position, each schema that is not yet JSON. Undefined stands for one that was refused. */
function convertSchemas(nodes: readonly unknown[], problems: Problems): Map<number, ZodOrigin | undefined> {
  const origins = new Map<number, ZodOrigin | undefined>();
  nodes.forEach((node, at) => {
    const schema = fieldOf(node, "output_schema");
    const refuse = (fault: string) => {
      problems.add(`${ownerOf(node, at)}: "output_schema" ${fault}`);
      origins.set(at, undefined);
    };
    if (isZodSchema(schema)) {
      try {
        origins.set(at, originOf(schema));
      } catch (error) {
        const mend =
          "Outputs are JSON, so describe them with JSON's types, such as z.iso.datetime() for a date";
        refuse(`cannot be used: ${messageOf(error)}. ${mend}.`);
      }
    } else if (typeof fieldOf(schema, "safeParse") === "function") {
      refuse("is not from zod 4. Use zod 4, or give a JSON Schema.");
    }
  });
  return origins;
}

/** Zod schemas are immutable, and a program starts the same plan many times. */
const converted = new WeakMap<z.ZodType, ZodOrigin>();

function originOf(parser: z.ZodType): ZodOrigin {
  const origin = converted.get(parser) ?? { ...convertZodSchema(parser), parser };
  converted.set(parser, origin);
  return origin;
}

function copy(plan: unknown, nodes: readonly unknown[], problems: Problems): Json {
  try {
    return toJson(plan, "the plan", LIMITS.planBytes);
  } catch (error) {
    if (!(error instanceof TroupeError)) throw error;
    const [field, at] = fieldOf(error, "path") as Path;
    const inNode = field === "nodes" && typeof at === "number";
    problems.add(inNode ? `${ownerOf(nodes[at], at)}: ${error.message}` : error.message);
    throw problems.toError();
  }
}

function readNode(node: Json, owner: string, problems: Problems): PlanNode | undefined {
  const kinds = isJsonObject(node) ? kindsOf(node) : [];
  if (kinds.length === 1) return problems.parse<PlanNode>(KINDS[kinds[0]!], node, owner);
  if (kinds.length > 1) {
    problems.add(
      `${owner} has ${quoteAll(kinds)}, but can be of only one kind. Keep one, or split the node.`,
    );
  } else if (isJsonObject(node)) {
    problems.add(`${owner} does not say who does the work. Give it "agent_role", "tool" or "pattern".`);
  }
  // The cause is often a misspelt field.
  problems.parse(anyKindSchema, node, owner);
  return undefined;
}

function kindsOf(node: JsonObject): (keyof typeof KINDS)[] {
  return KIND_FIELDS.filter((field) => field in node);
}
