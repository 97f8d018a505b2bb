import type { DefinedError, ErrorObject } from "ajv";
import type { Json, JsonSchema } from "../protocol/json.ts";
import { createAjv, inDialect } from "./ajv.ts";
import { memoized } from "./memo.ts";
import { formatPath, quote } from "./wording.ts";

/** Gives undefined when the value fits, and otherwise its faults, in words that a model can act on. */
export type Validator = (value: Json) => string | undefined;

const MAX_FAULTS = 8;
const MAX_FAULT_LENGTH = 300;

export const compileSchema = memoized((schema: JsonSchema): Validator => {
  const fits = inDialect(schema, (dialect, body) => createAjv(dialect, { allErrors: true }).compile(body));
  return (value) => (fits(value) ? undefined : describeFaults(fits.errors ?? []));
});

export function describeFaults(errors: readonly ErrorObject[]): string {
  const faults = new Set(errors.slice(0, MAX_FAULTS).map((error) => describeFault(error as DefinedError)));
  if (errors.length > MAX_FAULTS) faults.add(`and ${errors.length - MAX_FAULTS} more`);
  return [...faults].join("; ");
}

function describeFault(error: DefinedError): string {
  const path = error.instancePath
    .split("/")
    .slice(1)
    .map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~")));
  const fault = `${path.length > 0 ? quote(formatPath(path)) : "the value"} ${demand(error)}`;
  return fault.length > MAX_FAULT_LENGTH ? `${fault.slice(0, MAX_FAULT_LENGTH)}…` : fault;
}

/** Ajv's own words, except where they leave out what the mend needs. */
function demand(error: DefinedError): string {
  switch (error.keyword) {
    case "required":
      return `must have the field ${quote(error.params.missingProperty)}`;
    case "additionalProperties":
      return `must not have the field ${quote(error.params.additionalProperty)}`;
    case "unevaluatedProperties":
      return `must not have the field ${quote(error.params.unevaluatedProperty)}`;
    case "enum":
      return `must be one of ${JSON.stringify(error.params.allowedValues)}`;
    case "const":
      return `must be ${JSON.stringify(error.params.allowedValue)}`;
    default:
      return error.message ?? "is not valid";
  }
}
