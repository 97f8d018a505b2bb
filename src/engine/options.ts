import { z } from "zod";
import { PRESET_NAMES, type PresetName } from "../models/presets.ts";
import { isZodSchema } from "../plans/zod-schema.ts";
import { fieldOf } from "../protocol/errors.ts";
import type { Endpoint, ModelAdapter, ModelSettings } from "../protocol/model.ts";
import type { RoleInput } from "../protocol/role.ts";
import { roleInputSchema } from "../protocol/schemas.ts";
import type { Pattern, Tool } from "../protocol/tool.ts";
import type { System } from "../runtime/system.ts";
import type { Chaos } from "../runtime/threads/chaos.ts";
import type { Embedder } from "./fingerprint.ts";

/** A model on an OpenAI-compatible server. With no `provider` or `base_url` the server is DeepSeek's. */
export interface ModelConfig extends Partial<Endpoint>, ModelSettings {
  /** Gives the address, the key's variable and the dialect. Any of them may still be set here. */
  readonly provider?: PresetName;
  /** The server's own name for the model. */
  readonly id: string;
  /** The environment variable that holds the key. */
  readonly api_key_env?: string;
}

/** What a `troupe.config` file may hold. */
export interface Config {
  /** A SQLite file, or `"memory"`. By default `.troupe/runs.db`. */
  readonly store?: string;
  /** One model for all three tiers. */
  readonly model?: ModelConfig | ModelAdapter;
  /** Models by name. The names `reasoning`, `general` and `coding` replace those tiers. */
  readonly models?: Readonly<Record<string, ModelConfig | ModelAdapter>>;
  readonly roles?: readonly RoleInput[];
  readonly tools?: readonly Tool[];
  readonly patterns?: readonly Pattern[];
  /** Lets a `cacheable` node match by `similarity`. */
  readonly embeddings?: ModelConfig | Embedder;
  /** What to hide, beside the keys, wherever it turns up in a run. In JSON or YAML an expression is a `pattern`. */
  readonly redact?: readonly (string | RegExp | { readonly pattern: string; readonly flags?: string })[];
  /** Worker threads for orchestrators and agents. With 0, everything runs on this thread. */
  readonly threads?: number;
  /** How long a tool may block its thread before the thread is replaced. By default 10 s. */
  readonly watchdogMs?: number;
}

export interface EngineOptions extends Config {
  /** An actor system to run on, such as a simulation's. Closing the engine leaves it open. */
  readonly system?: System;
  /** Delays mail between the engine's threads and kills them. For tests. */
  readonly chaos?: Chaos;
}

export function isAdapter(value: unknown): value is ModelAdapter {
  return typeof fieldOf(value, "complete") === "function";
}

/** The fields of an adapter that the engine reads. Any others are its own. */
export function dataOf(adapter: ModelAdapter): ModelSettings & { readonly id: string } {
  const fields = Object.keys(settings) as (keyof ModelSettings)[];
  return { id: adapter.id, ...Object.fromEntries(fields.map((field) => [field, adapter[field]])) };
}

const count = z.int().positive();
const price = z.number().nonnegative();
const seconds = z.number().positive();

const settings = {
  max_in_flight: count.optional(),
  requests_per_minute: count.optional(),
  tokens_per_minute: count.optional(),
  context_window: count.optional(),
  max_output_tokens: count.optional(),
  prices: z.strictObject({ input: price, output: price, cached_input: price.optional() }).optional(),
  timeouts: z
    .strictObject({ first_byte_sec: seconds, idle_sec: seconds, total_sec: seconds })
    .partial()
    .optional(),
  fallback: z.string().nullable().optional(),
};

const modelConfig = z.strictObject({
  id: z.string().min(1),
  provider: z.enum(PRESET_NAMES).optional(),
  base_url: z
    .url({ protocol: /^https?$/, error: 'must be a URL such as "http://localhost:8080/v1"' })
    // Fetch refuses such a URL, in an error that would put the password in the journal.
    .refine(
      (url) => !/^[^/]*\/\/[^/?#]*@/.test(url),
      'must not hold a user or password. Use "api_key" or "headers"',
    )
    .optional(),
  api_key: z.string().optional(),
  api_key_env: z.string().min(1).optional(),
  headers: z.record(z.string(), z.string()).optional(),
  max_tokens_field: z.enum(["max_tokens", "max_completion_tokens"]).optional(),
  json_mode: z.enum(["json_schema", "json_object", "prompt"]).optional(),
  reasoning_field: z.enum(["reasoning_content", "reasoning", "none"]).optional(),
  body: z.record(z.string(), z.json()).optional(),
  ...settings,
});

const model = z.preprocess((value) => (isAdapter(value) ? dataOf(value) : value), modelConfig);

const pattern = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, "_" or "-", as models require'),
  description: z.string().optional(),
  input: z.custom(isZodSchema, "must be a zod schema").optional(),
  module: z.string().optional(),
  run: z.custom((value) => typeof value === "function", "must be a function"),
});

const expression = z
  .strictObject({ pattern: z.string().min(1), flags: z.string().optional() })
  .refine(({ pattern, flags }) => {
    try {
      return new RegExp(pattern, flags);
    } catch {
      return false;
    }
  }, "must be a regular expression");

/** Only checks. What it gives back has lost its adapters, so the engine goes on with what it was given. */
export const optionsSchema = z.strictObject({
  store: z
    .string()
    .min(1)
    .refine(
      (store) => !store.includes("://") && store !== ":memory:",
      'must be the path of a SQLite file, or "memory"',
    )
    .optional(),
  model: model.optional(),
  models: z.record(z.string(), model).optional(),
  roles: z.array(roleInputSchema).optional(),
  tools: z
    .array(
      pattern.extend({
        description: z.string(),
        effect: z.enum(["pure", "idempotent", "once"]).optional(),
        approval: z.boolean().optional(),
      }),
    )
    .optional(),
  patterns: z.array(pattern).optional(),
  embeddings: z
    .preprocess(
      (value) => (typeof fieldOf(value, "embed") === "function" ? { id: fieldOf(value, "id") } : value),
      modelConfig,
    )
    .optional(),
  redact: z.array(z.union([z.string().min(1), z.instanceof(RegExp), expression])).optional(),
  threads: z.int().min(0).max(64).optional(),
  chaos: z.strictObject({ seed: z.int(), delayMs: z.number(), killEveryMs: z.number() }).partial().optional(),
  watchdogMs: z.number().min(50).optional(),
  system: z
    .custom((value) => typeof fieldOf(value, "spawn") === "function", "must be an actor system")
    .optional(),
});
