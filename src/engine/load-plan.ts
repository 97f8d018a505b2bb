import { readFile, stat } from "node:fs/promises";
import { parseDocument } from "../plans/parse.ts";
import { formatCount } from "../plans/wording.ts";
import { fieldOf, InputError, messageOf } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { Plan } from "../protocol/plan.ts";

/** Reads a JSON or YAML file. */
export async function readDocument(path: string): Promise<unknown> {
  return parseDocument(await readText(path), path);
}

/** Reads a UTF-8 file, or throws an InputError that says why it cannot. */
export async function readText(path: string, mostBytes: number = LIMITS.planBytes): Promise<string> {
  try {
    if ((await stat(path)).size > mostBytes)
      throw new Error(`it is larger than the limit of ${formatCount(mostBytes)} bytes`);
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
  } catch (error) {
    throw new InputError(path, [
      `${REASONS[String(fieldOf(error, "code"))] ?? `cannot be read: ${messageOf(error)}`}.`,
    ]);
  }
}

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "this is a folder. Name a file",
  ERR_ENCODING_INVALID_ENCODED_DATA: "the file is not UTF-8. Save it as UTF-8",
};

/** Reads a plan from a JSON or YAML file. The engine checks it when it is started. */
export async function loadPlan(path: string): Promise<Plan> {
  return (await readDocument(path)) as Plan;
}
