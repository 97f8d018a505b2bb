import { z } from "zod";
import type { Json, JsonSchema } from "./json.ts";
import { BROADCAST, MESSAGE_TYPES, ORCHESTRATOR, type MessageDraft } from "./message.ts";
import type { AgentNode, PatternNode, Plan, PlanNode, Reference, ToolNode } from "./plan.ts";
import { PRIORITIES } from "./priority.ts";
import type { RoleInput } from "./role.ts";
import type { Budget } from "./budget.ts";

// Each message here completes a sentence that starts with the field's name.

/** A schema for every field of `T` and for no other, so that neither changes without the other. */
type Shape<T> = { [Field in keyof Required<T>]: z.ZodType<T[Field]> };

const MAX_ID_LENGTH = 200;
/** About 23 days. Node's timers overflow soon after, and then fire at once. */
const MAX_TIMEOUT_SEC = 2_000_000;
const RESERVED_IDS = new Set([BROADCAST, ORCHESTRATOR, "__proto__"]);

/** Callers pass values through `toJson` first, so there is nothing left to walk. */
const json = z.unknown() as z.ZodType<Json>;
const text = z.string().regex(/\S/, "must not be empty");
const priority = z.enum(PRIORITIES);
const messageType = z.enum(MESSAGE_TYPES);

/** YAML reads `node_id: 1` as a number, and its author means the text. */
const numberAsText = (value: unknown) => (typeof value === "number" ? String(value) : value);
const label = z.preprocess(numberAsText, text);

const nodeId = z.preprocess(
  numberAsText,
  text
    .max(MAX_ID_LENGTH)
    .regex(/^[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}]*$/u, "must be printable text on one line")
    .refine((id) => !id.includes("/"), 'must not contain "/"')
    .refine((id) => !id.startsWith("$"), 'must not start with "$"')
    .refine((id) => !RESERVED_IDS.has(id), "is a reserved word. Choose another id"),
);

const dependencies = z
  .preprocess((value) => (value === null ? [] : [value].flat()), z.array(label))
  .transform((ids) => [...new Set(ids)]);

const fallbackStrategy = z.union([
  z.enum(["fail", "skip"]),
  z
    .strictObject({ default: json.optional(), role: text.optional(), model: text.optional() })
    .refine(
      (fallback) => "default" in fallback !== ("role" in fallback || "model" in fallback),
      'must have either a "default" value, or a "role" or "model" to try instead',
    ),
]);

const jsonSchema = z.custom<JsonSchema>(
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
  'must be a JSON Schema, such as { "type": "string" }',
);

const capFields = { tokens: z.int().nonnegative().optional(), usd: z.number().nonnegative().optional() };

export const budgetSchema = z.strictObject({
  ...capFields,
  nodes: z.record(z.string(), z.strictObject(capFields)).optional(),
} satisfies Shape<Budget>);

const commonFields = {
  node_id: nodeId,
  description: z.string().optional(),
  depends_on: dependencies.optional(),
  priority: priority.optional(),
  writes: z.array(text).optional(),
  subscribes: z.array(messageType).optional(),
  timeout_sec: z.number().positive().max(MAX_TIMEOUT_SEC).optional(),
  max_retries: z.int().nonnegative().optional(),
  fallback_strategy: fallbackStrategy.optional(),
  output_schema: jsonSchema.optional(),
  token_budget: z.int().positive().optional(),
  budget: z.strictObject(capFields).optional(),
  approval: z.union([z.boolean(), z.enum(["before", "after"])]).optional(),
  cacheable: z
    .union([
      z.boolean(),
      z.strictObject({
        files: z.array(text).optional(),
        similarity: z.number().positive().max(1).optional(),
      }),
    ])
    .optional(),
};

export const agentNodeSchema = z.strictObject({
  ...commonFields,
  description: text,
  agent_role: text,
  model: text.optional(),
  acceptance: z.union([z.string(), z.array(z.string())]).optional(),
  max_turns: z.int().positive().optional(),
} satisfies Shape<AgentNode>);

export const toolNodeSchema = z.strictObject({
  ...commonFields,
  tool: text,
  args: json.optional(),
} satisfies Shape<ToolNode>);

export const patternNodeSchema = z.strictObject({
  ...commonFields,
  pattern: text,
  args: json.optional(),
} satisfies Shape<PatternNode>);

export const nodeSchema = z.union([
  agentNodeSchema,
  toolNodeSchema,
  patternNodeSchema,
]) satisfies z.ZodType<PlanNode>;

export const planSchema = z.strictObject({
  /** For editors. */
  $schema: z.string().optional(),
  task_id: label,
  root_task: text,
  nodes: z.array(nodeSchema).min(1),
} satisfies Shape<Plan & { $schema?: string }>);

export const referenceSchema = z.strictObject({
  $from: label,
  path: z.preprocess(numberAsText, z.string()).optional(),
} satisfies Shape<Reference>);

export const roleInputSchema = z.strictObject({
  name: text,
  prompt: text.optional(),
  model: text.optional(),
  temperature: z.number().min(0).max(2).optional(),
  tools: z.array(text).optional(),
  subscribes: z.array(messageType).optional(),
  checklist: z.array(text).optional(),
  conventions: z.string().optional(),
} satisfies Shape<RoleInput>);

export const messageDraftSchema = z.strictObject({
  type: messageType,
  payload: json,
  target: text.optional(),
  priority: priority.optional(),
  correlation_id: text.optional(),
} satisfies Shape<MessageDraft>);
