import { z } from "zod";
import type { JsonSchema } from "../protocol/json.ts";

export interface ConvertedSchema {
  /** The input side: what a model must write. */
  readonly schema: JsonSchema;
  /** Whether the JSON Schema says all that the zod schema does. If not, zod must see each value too. */
  readonly complete: boolean;
}

// Listed by what is known to carry over, so that a new zod feature is run rather than lost.
// prettier-ignore
const PLAIN_TYPES = new Set([
  "any", "array", "boolean", "enum", "intersection", "lazy", "literal", "never", "null", "nullable", "number",
  "object", "optional", "readonly", "record", "string", "template_literal", "tuple", "union", "unknown",
]);
// prettier-ignore
const PLAIN_CHECKS = new Set([
  "greater_than", "length_equals", "less_than", "max_length", "min_length", "multiple_of", "number_format",
]);
// prettier-ignore
const PLAIN_FORMATS = new Set([
  "date", "datetime", "duration", "email", "ends_with", "guid", "includes", "ipv4", "lowercase", "regex",
  "starts_with", "time", "uppercase", "uuid",
]);

interface Check {
  readonly check: string;
  readonly format?: string;
  readonly pattern?: RegExp;
}

export function isZodSchema(value: unknown): value is z.ZodType {
  return value instanceof z.core.$ZodType;
}

/** Throws for a type that JSON has no value for, such as a Date or a Map. */
export function convertZodSchema(zodSchema: z.ZodType): ConvertedSchema {
  let complete = true;
  const { $schema: _, ...schema } = z.toJSONSchema(zodSchema, {
    io: "input",
    unrepresentable: ({ zodSchema: part }) =>
      ["custom", "transform"].includes(part._zod.def.type) ? "any" : "throw",
    override: ({ zodSchema: part, jsonSchema }) => {
      complete &&= isPlain(part);
      // Without its flags a pattern would refuse text that zod accepts.
      if (checksOf(part).some(needsFlags)) {
        delete jsonSchema.pattern;
        delete jsonSchema.allOf;
      }
    },
  });
  return { schema: schema as JsonSchema, complete };
}

function isPlain(part: z.core.$ZodType): boolean {
  const { def } = part._zod;
  return PLAIN_TYPES.has(def.type) && !("coerce" in def && def.coerce) && checksOf(part).every(isPlainCheck);
}

function isPlainCheck(check: Check): boolean {
  if (check.check !== "string_format") return PLAIN_CHECKS.has(check.check);
  return PLAIN_FORMATS.has(check.format ?? "") && !needsFlags(check);
}

function needsFlags({ pattern }: Check): boolean {
  return /[imsvy]/.test(pattern?.flags ?? "");
}

function checksOf({ _zod: { def } }: z.core.$ZodType): Check[] {
  const added = (def.checks ?? []).map((check) => check._zod.def);
  // A format such as z.email() is its own first check.
  return "check" in def ? [def as Check, ...added] : added;
}
