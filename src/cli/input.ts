import { readDocument, readText } from "../engine/load-plan.ts";
import { toJson } from "../plans/json-value.ts";
import { parseJson } from "../plans/parse-json.ts";
import { InputError, messageOf } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";

export interface InputFlags {
  readonly input?: string;
  readonly inputFile?: string;
}

/** How the input begins, or how its file's name ends, decides what it is. Broken JSON never passes for text. */
export async function inputFrom({ input, inputFile }: InputFlags): Promise<Json | undefined> {
  if (inputFile !== undefined) return readInputFile(inputFile);
  if (input === undefined || !/^\s*[[{]/.test(input)) return input;
  try {
    return toJson(parseJson(input), "It");
  } catch (error) {
    throw new InputError("--input", [
      `it starts with { or [, so it must be JSON, but: ${messageOf(error)}. If it is text, put it in a .txt file and use --input-file.`,
    ]);
  }
}

async function readInputFile(file: string): Promise<Json> {
  const value = /\.(json|ya?ml)$/i.test(file) ? await readDocument(file) : await readText(file);
  try {
    return toJson(value, "The input");
  } catch (error) {
    throw new InputError(file, [messageOf(error)]);
  }
}
