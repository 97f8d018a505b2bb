import { LIMITS } from "../protocol/limits.ts";
import { quote } from "./wording.ts";

/** A fault at one place in a document's text. `parseDocument` turns the offset into a line and a column. */
export class SyntaxFault extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

export function repeatedKey(offset: number, key: string): SyntaxFault {
  return new SyntaxFault(offset, `the key ${quote(key)} is repeated. Keep one of the two`);
}

export function tooDeep(offset: number): SyntaxFault {
  return new SyntaxFault(offset, `this is nested deeper than the limit of ${LIMITS.nesting} levels`);
}
