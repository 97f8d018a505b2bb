import { readDocument, readText } from "../engine/load-plan.ts";
import { toJson } from "../plans/json-value.ts";
import { parseJson } from "../plans/parse-json.ts";
import { InputError, messageOf } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";

export interface InputFlags {
  readonly input?: string;
  readonly inputFile?: string;
}

export function inputFrom({ input, inputFile }: InputFlags): Promise<Json | undefined> {
  return valueFrom("--input", input, inputFile);
}

/** How the text begins, or how the file's name ends, decides what it is. Broken JSON never passes for text. */
export async function valueFrom(
  flag: string,
  text: string | undefined,
  file: string | undefined,
): Promise<Json | undefined> {
  if (file !== undefined) return readValue(file);
  if (text === undefined || !/^\s*[[{]/.test(text)) return text;
  try {
    return toJson(parseJson(text), "It");
  } catch (error) {
    throw new InputError(flag, [
      `it starts with { or [, so it must be JSON, but: ${messageOf(error)}. If it is text, put it in a .txt file and use ${flag}-file.`,
    ]);
  }
}

async function readValue(file: string): Promise<Json> {
  const value = /\.(json|ya?ml)$/i.test(file) ? await readDocument(file) : await readText(file);
  try {
    return toJson(value, "Its value");
  } catch (error) {
    throw new InputError(file, [messageOf(error)]);
  }
}
