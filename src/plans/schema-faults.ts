import type { Ajv } from "ajv";
import { messageOf } from "../protocol/errors.ts";
import type { JsonSchema } from "../protocol/json.ts";
import { createAjv, inDialect, type Dialect } from "./ajv.ts";
import { memoized } from "./memo.ts";
import { nearest } from "./nearest.ts";
import { describeFaults } from "./output-schema.ts";
import { quote } from "./wording.ts";

/** Keywords that check nothing, which OpenAPI and editors put in schemas. */
const ANNOTATIONS = /^(x-.*|\$anchor|example|discriminator|externalDocs|markdownDescription)$/;

/** These only read schemas as data and keep none, so they can be shared. */
const metaValidators = new Map<Dialect, Ajv>();

/** What is wrong with a schema that a person wrote, as sentences that follow the field's name. */
export const findSchemaFaults = memoized((schema: JsonSchema): readonly string[] => {
  try {
    return inDialect(schema, (dialect, body) => {
      assertWellFormed(dialect, body);
      return findUnknownKeywords(dialect, body);
    });
  } catch (error) {
    return [`is not a valid JSON Schema: ${messageOf(error)}.`];
  }
});

function assertWellFormed(dialect: Dialect, schema: JsonSchema): void {
  const ajv = metaValidators.get(dialect) ?? createAjv(dialect, { meta: true });
  metaValidators.set(dialect, ajv);
  // Later errors only restate the first for the meta-schema's other branches.
  if (ajv.validateSchema(schema) === false) throw new Error(describeFaults(ajv.errors?.slice(0, 1) ?? []));
}

/** The standard ignores an unknown keyword, so a misspelt `required` would let anything through. */
function findUnknownKeywords(dialect: Dialect, schema: JsonSchema): string[] {
  const unknown = new Set<string>();
  const note = (warning: unknown) => {
    const keyword = /unknown keyword: "(.*)"/s.exec(String(warning))?.[1];
    if (keyword !== undefined && !ANNOTATIONS.test(keyword)) unknown.add(keyword);
  };
  const logger = { log: note, warn: note, error: note };
  const ajv = createAjv(dialect, { strictSchema: "log", validateFormats: false, logger });
  ajv.compile(schema);
  return [...unknown].map((keyword) => {
    const meant = nearest(keyword, Object.keys(ajv.RULES.keywords));
    const mend = meant ? `Did you mean ${quote(meant)}?` : 'The fields of an object go under "properties".';
    return `has the unknown keyword ${quote(keyword)}. ${mend}`;
  });
}
