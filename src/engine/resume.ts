import { isDeepStrictEqual } from "node:util";
import type { Answer } from "../actors/orchestrator.ts";
import { suggest } from "../plans/nearest.ts";
import { doubtsOf, isSettled } from "../plans/result.ts";
import type { NodeState, RunState } from "../plans/state.ts";
import { quote, quoteAll } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import { type Prepared, requireKeys } from "./prepare.ts";

/** Throws unless `prepared` is the run's own plan, with all that its unfinished nodes need. */
export function requireResumable(state: RunState, prepared: Prepared, source: string): void {
  if (!isDeepStrictEqual(prepared.plan, state.start.plan))
    throw new InputError(source, ["it began with another plan. Give that one, or start a new run."]);
  if (state.ended === "succeeded" || state.ended === "cancelled") return;
  requireKeys(prepared, source);
  const unparsed = state.start.parsed_nodes.filter(
    (id) => !prepared.parsers.has(id) && willRun(state.node(id)),
  );
  if (unparsed.length > 0)
    throw new InputError(source, [
      `the zod schemas of ${quoteAll(unparsed)} hold code, which the journal cannot. Resume it with the "plan" option.`,
    ]);
}

export function requireDoubt(state: RunState, { id }: Answer, source: string): void {
  const ids = doubtsOf(state).map((doubt) => doubt.id);
  if (ids.length === 0) throw new InputError(source, ["no call is in doubt. Resume it to carry on."]);
  if (id !== undefined && !ids.includes(id))
    throw new InputError(source, [`the call ${quote(id)} is not in doubt. ${suggest(id, ids)}`]);
}

function willRun({ status, blockedBy }: NodeState): boolean {
  return !isSettled(status) || blockedBy !== undefined;
}
