import { messageOf } from "../protocol/errors.ts";
import { LIMITS } from "../protocol/limits.ts";
import { repeatedKey, SyntaxFault, tooDeep } from "./syntax-fault.ts";

export function parseJson(text: string): unknown {
  const repeat = scan(text);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw locateError(text, messageOf(error));
  }
  // Only in valid JSON is the scan sure of what is a key.
  if (repeat) throw repeat;
  return value;
}

/** Finds what `JSON.parse` lets pass: it throws at deep nesting, and returns the first repeated key. */
function scan(text: string): SyntaxFault | undefined {
  const open: (Set<string> | undefined)[] = [];
  let repeat: SyntaxFault | undefined;
  let start = 0;
  let end = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      start = at;
      for (at++; at < text.length && text[at] !== '"'; at++) if (text[at] === "\\") at++;
      end = at;
    } else if (char === "{" || char === "[") {
      if (open.push(char === "{" ? new Set() : undefined) > LIMITS.nesting) throw tooDeep(at);
    } else if (char === "}" || char === "]") {
      open.pop();
    } else if (char === ":" && !repeat) {
      const key = text.slice(start + 1, end);
      if (open.at(-1)?.has(key)) repeat = repeatedKey(start, key);
      open.at(-1)?.add(key);
    }
  }
  return repeat;
}

function locateError(text: string, message: string): SyntaxFault {
  const [, fault, position] = /^(.*?)(?: in JSON)? at position (\d+)/.exec(message) ?? [];
  if (fault !== undefined) return new SyntaxFault(Number(position), fault);
  if (message.startsWith("Unexpected end")) return new SyntaxFault(text.length, "the JSON ends too early");
  // V8 gives no position for an unexpected token. It ends the shortest prefix that fails in the same way.
  let low = 0;
  let high = text.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (hasUnexpectedToken(text.slice(0, middle + 1))) high = middle;
    else low = middle + 1;
  }
  const mend = "JSON has no comments or trailing commas, and puts text in double quotes";
  return new SyntaxFault(low, `${JSON.stringify(text[low])} is not expected here. ${mend}`);
}

function hasUnexpectedToken(text: string): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    return messageOf(error).startsWith("Unexpected token");
  }
}
