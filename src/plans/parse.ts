import { InputError, TroupeError } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import { parseJson } from "./parse-json.ts";
import { parseYaml } from "./parse-yaml.ts";
import { SyntaxFault } from "./syntax-fault.ts";

/** Reads a plan or a configuration: as JSON if `source` ends in `.json`, and otherwise as YAML. */
export function parseDocument(text: string, source: string): unknown {
  if (Buffer.byteLength(text) > LIMITS.planBytes) {
    throw new InputError(source, [`the file is larger than the limit of ${LIMITS.planBytes / 2 ** 20} MiB.`]);
  }
  const body = text.replace(/^\uFEFF/, "");
  try {
    return /\.json$/i.test(source) ? parseJson(body) : parseYaml(body);
  } catch (error) {
    if (error instanceof SyntaxFault) {
      throw new InputError(source, [`${locate(body, error.offset)}: ${error.message}.`]);
    }
    throw error instanceof TroupeError ? new InputError(source, [error.message]) : error;
  }
}

function locate(text: string, offset: number): string {
  const lines = text.slice(0, offset).split("\n");
  return `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
}
