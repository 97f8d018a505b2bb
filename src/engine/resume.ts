import { isDeepStrictEqual } from "node:util";
import { DEEPSEEK_BASE_URL } from "../models/deepseek.ts";
import { suggest } from "../plans/nearest.ts";
import { callId, openQuestions } from "../plans/result.ts";
import { isSettled, type NodeState } from "../plans/node-state.ts";
import type { RunState } from "../plans/state.ts";
import { quote, quoteAll } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import { type Prepared, requireKeys } from "./prepare.ts";
import type { Entry } from "../protocol/event.ts";
import type { RunSummary } from "../protocol/result.ts";

/** Throws unless `prepared` is the run's own plan, with all that its unfinished nodes need. */
export function requireResumable(state: RunState, prepared: Prepared, force: boolean, source: string): void {
  if (!isDeepStrictEqual(prepared.plan, state.start.plan))
    throw new InputError(source, ["it began with another plan. Give that one, or start a new run."]);
  if (state.ended === "succeeded" || state.ended === "cancelled") return;
  // DeepSeek is where a run goes when nothing else is named, so a forgotten flag must not send private work there.
  if (
    !force &&
    prepared.servers.includes(DEEPSEEK_BASE_URL) &&
    !state.start.servers.includes(DEEPSEEK_BASE_URL)
  ) {
    const before = state.start.servers.join(", ") || "a model of its program's own";
    throw new InputError(source, [
      `it began on ${before}, and would now go to DeepSeek. Name its model and server again, or force it.`,
    ]);
  }
  requireKeys(prepared, source);
  const unparsed = state.start.parsed_nodes.filter(
    (id) => !prepared.parsers.has(id) && willRun(state.node(id)),
  );
  if (unparsed.length > 0)
    throw new InputError(source, [
      `the zod schemas of ${quoteAll(unparsed)} hold code, which the journal cannot. Resume it with the "plan" option.`,
    ]);
}

/** What an answer is for: one question, or all that are open. None, if it repeats an answer that was given before. */
export function idsToAnswer(
  state: RunState,
  entries: readonly Entry[],
  { run_id, status }: RunSummary,
  id: string | undefined,
): string[] {
  const open =
    status === "paused" || status === "running"
      ? openQuestions(state, status === "paused").map((question) => question.id)
      : [];
  const chosen = open.filter((other) => id === undefined || other === id);
  const repeats = ({ type, payload, node_id, attempt }: Entry) =>
    type === "approval:answered" && (id === undefined || id === callId(node_id ?? "", attempt, payload.key));
  if (chosen.length > 0 || entries.some(repeats)) return chosen;
  const problem =
    id === undefined || open.length === 0
      ? "nothing in it waits for an answer."
      : `${quote(id)} does not wait for an answer. ${suggest(id, open)}`;
  throw new InputError(`run ${run_id}`, [problem]);
}

/** Whether a stopped run has work that needs no word from anyone. */
export function canGoOn({ nodes, ended }: RunState): boolean {
  return (
    !ended ||
    nodes.some(({ status, waitingFor }) => status === "running" || (status === "pending" && waitingFor === 0))
  );
}

function willRun({ status, blockedBy }: NodeState): boolean {
  return !isSettled(status) || blockedBy !== undefined;
}
