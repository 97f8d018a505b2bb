import { hash } from "node:crypto";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type * as Faker from "json-schema-faker";
import { compileSchema } from "../plans/output-schema.ts";
import type { Json, JsonSchema } from "../protocol/json.ts";

/** The generator knows most of JSON Schema but not all, so what it makes is checked, and made again. */
const MOST_TRIES = 40;

/** Empty texts and lists are all alike, and would hide a change upstream. */
const AMPLE = { minLength: 6, minItems: 2 };

let faker: typeof Faker | undefined;

/** Synchronously, since a simulation cannot wait for an import. */
function loadFaker(): typeof Faker {
  const file = fileURLToPath(import.meta.resolve("json-schema-faker"));
  return createRequire(import.meta.url)(file) as typeof Faker;
}

/** Equal for equal data, and all but surely different for any other. */
export function seedOf(data: unknown): number {
  return Number.parseInt(hash("sha256", JSON.stringify(data)).slice(0, 8), 16);
}

export function madeUpText(seed: number): string {
  return `Made-up text ${seed.toString(16)}.`;
}

/** A value that fits the schema, or null if none was found. `optionals` is the chance that such a field is there. */
export function madeUpValue(schema: JsonSchema, seed: number, optionals = 1): Json {
  const faultsOf = compileSchema(schema);
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    const wishes = tries < MOST_TRIES / 4 ? AMPLE : {};
    const optionalsProbability = tries < MOST_TRIES / 2 ? optionals : optionals / 2;
    const value = generate(schema, {
      ...wishes,
      useExamplesValue: tries >= MOST_TRIES / 2,
      optionalsProbability,
      seed: seed + tries,
    });
    if (value !== undefined && faultsOf(value) === undefined) return value;
  }
  return null;
}

function generate(schema: JsonSchema, options: Faker.GenerateOptions): Json | undefined {
  const { generateSync } = (faker ??= loadFaker());
  try {
    // It does not know a pattern's `\uXXXX`, but it does know the character itself.
    const text = JSON.stringify(schema).replace(/\\\\u(?!00[0-7])(?=[\da-f]{4})/gi, "\\u");
    return JSON.parse(
      JSON.stringify(generateSync(JSON.parse(text) as JsonSchema, { maxDepth: 12, ...options })),
    ) as Json;
  } catch {
    // It has taken a branch that no value fits. Another seed may take another.
    return undefined;
  }
}
