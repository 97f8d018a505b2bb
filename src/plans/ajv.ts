import { createRequire } from "node:module";
import type { Ajv, Options } from "ajv";
import type { JsonSchema } from "../protocol/json.ts";

// Most runs have no output schema, and should not wait for ajv to load.
const require = createRequire(import.meta.url);

const MODULES = { "draft-07": "ajv", "2019-09": "ajv/dist/2019.js", "2020-12": "ajv/dist/2020.js" };

export type Dialect = keyof typeof MODULES;

/** Runs `use` in the dialect that the schema names. If it names none, in the first one that accepts it. */
export function inDialect<T>(schema: JsonSchema, use: (dialect: Dialect, body: JsonSchema) => T): T {
  // `$async` would make the validator return a promise, which reads as "valid".
  const { $schema, $async: _, ...body } = schema;
  if (typeof $schema === "string" && /draft-0\d/.test($schema)) return use("draft-07", body);
  if (typeof $schema === "string" && $schema.includes("2019-09")) return use("2019-09", body);
  try {
    return use("2020-12", body);
  } catch (error) {
    if ($schema !== undefined) throw error;
    try {
      return use("draft-07", body);
    } catch {
      throw error;
    }
  }
}

/** An instance remembers every schema and `$id` that it compiles, so each schema should get its own. */
export function createAjv(dialect: Dialect, options: Options = {}): Ajv {
  const Compiler = require(MODULES[dialect]) as typeof Ajv;
  const addFormats = require("ajv-formats") as (ajv: Ajv) => Ajv;
  return addFormats(
    new Compiler({
      strict: false,
      logger: false,
      meta: false,
      validateSchema: false,
      ownProperties: true,
      // Or 0.3 is no multiple of 0.1.
      multipleOfPrecision: 9,
      code: { regExp: Object.assign(compilePattern, { code: "compilePattern" }) },
      ...options,
    }),
  );
}

/** `\p{L}` needs the Unicode flag, and everyday escapes such as `\-` are errors under it. */
function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return new RegExp(pattern);
  }
}
