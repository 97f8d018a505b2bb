import { messageOf } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";

export type Extracted = { readonly value: Json } | { readonly problem: string };

/** A stretch of the answer that looks like JSON. */
interface Span {
  readonly start: number;
  readonly end: number;
  readonly closed: boolean;
}

interface Candidate extends Span {
  readonly rank: number;
}

/** Where the answer most likely is. A value that breaks off outranks any example that came before it. */
const RANK = { code: 0, prose: 1, fenced: 2, cutOff: 3 };

/** Tells a value, even a badly written one, from a Markdown link or a {placeholder}. */
const OPENS_A_VALUE =
  /\{\s*(?:["'}]|\/[/*]|\w+\s*:|$)|\[\s*(?:["'[\]{]|\/[/*]|(?:-?\d[\d.eE+-]*|true|false|null)\s*(?:[,\]]|$)|$)/y;
const ANOTHER_MEMBER = /\s*,\s*"[^"\n]*"\s*:/y;
const FENCED_SCALAR = /[ \r]*\n\s*(?:".*"|-?\d[\d.eE+-]*|true|false|null)(?=\s*```)/y;

/**
 * Finds the JSON value in a model's answer: the whole text, else the last fenced value, else the longest
 * amid prose. If that one is broken, so is the answer: nothing is repaired and no part stands in for it.
 */
export function extractJson(text: string): Extracted {
  const whole = parse(text.trim());
  if ("value" in whole) return whole;
  const best = bestCandidate(text);
  if (best === undefined) return { problem: "The answer holds no JSON value." };
  if (!best.closed) return { problem: "The JSON value breaks off before its closing bracket." };
  return parse(text.slice(best.start, best.end));
}

function parse(text: string): Extracted {
  try {
    return { value: JSON.parse(text) as Json };
  } catch (error) {
    return { problem: `The JSON is not valid: ${messageOf(error)}` };
  }
}

/** One pass, which steps over each bracketed span whole and so never sees the values inside it. */
function bestCandidate(text: string): Candidate | undefined {
  const marks = /[[\]{}]|`{3,}(\w*)/g;
  let best: Candidate | undefined;
  let rank = RANK.prose;
  let sectionStart = 0;
  for (let mark = marks.exec(text); mark !== null; mark = marks.exec(text)) {
    const [sign, language] = mark;
    if (language !== undefined) {
      rank = rank === RANK.prose ? rankInFence(language) : RANK.prose;
      sectionStart = marks.lastIndex;
      const end = rank === RANK.fenced ? endOfMatch(FENCED_SCALAR, text, sectionStart) : undefined;
      if (end !== undefined) best = better(best, { start: sectionStart, end, closed: true, rank });
      marks.lastIndex = end ?? sectionStart;
    } else if (sign === "{" || sign === "[") {
      const { start, end, closed } = spanAt(text, mark.index);
      marks.lastIndex = end;
      if (endOfMatch(OPENS_A_VALUE, text, start) === undefined) continue;
      const cutOff = !closed && end === text.length && text.includes('"', start);
      best = better(best, { start, end, closed, rank: cutOff ? RANK.cutOff : rank });
    } else if (best !== undefined && best.start >= sectionStart) {
      // A closing bracket too many: what looked whole was part of something larger.
      best = { ...best, end: marks.lastIndex };
    }
  }
  return best;
}

function rankInFence(language: string): number {
  return /^(json\w?)?$/i.test(language) ? RANK.fenced : RANK.code;
}

function better(earlier: Candidate | undefined, later: Candidate): Candidate {
  if (earlier === undefined) return later;
  if (earlier.rank !== later.rank) return earlier.rank > later.rank ? earlier : later;
  const isLonger = earlier.end - earlier.start > later.end - later.start;
  return isLonger && later.rank !== RANK.fenced ? earlier : later;
}

/** From an opening bracket to its partner, or else to the next fence outside a string. */
function spanAt(text: string, start: number): Span {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "{" || character === "[") depth++;
    else if (character === "`" && text.startsWith("```", at)) return { start, end: at, closed: false };
    else if ((character === "}" || character === "]") && --depth === 0) {
      // More members after the last bracket mean that the object was closed too soon.
      if (endOfMatch(ANOTHER_MEMBER, text, at + 1) === undefined) return { start, end: at + 1, closed: true };
      depth = 1;
    }
  }
  return { start, end: text.length, closed: false };
}

function endOfMatch(sticky: RegExp, text: string, at: number): number | undefined {
  sticky.lastIndex = at;
  return sticky.test(text) ? sticky.lastIndex : undefined;
}
