import { distance } from "fastest-levenshtein";
import { quote, quoteAll } from "./wording.ts";

/** The share of a name's letters that may be wrong in a slip of the hand. */
const TYPO_SHARE = 0.4;
const MIN_STEM = 5;

/** A sentence that follows "unknown name": the candidate that was probably meant, or else the candidates. */
export function suggest(name: string, candidates: readonly string[]): string {
  if (candidates.length === 0) return "None is defined.";
  const meant = nearest(name, candidates);
  return meant === undefined ? `Choose from ${quoteAll(candidates)}.` : `Did you mean ${quote(meant)}?`;
}

/** The candidate that `name` misspells or, failing that, shortens or shares a stem with. */
export function nearest(name: string, candidates: readonly string[]): string | undefined {
  const wanted = name.toLowerCase();
  let best: string | undefined;
  let editsToBeat = Math.round(wanted.length * TYPO_SHARE) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - wanted.length) >= editsToBeat) continue;
    const edits = distance(wanted, candidate.toLowerCase());
    if (edits < editsToBeat) [best, editsToBeat] = [candidate, edits];
  }
  if (best !== undefined || wanted.length < 2) return best;
  const containing = (part: string) => candidates.find((candidate) => candidate.toLowerCase().includes(part));
  return containing(wanted) ?? containing(wanted.slice(0, Math.max(MIN_STEM, wanted.length / 2)));
}
