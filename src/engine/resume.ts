import { isDeepStrictEqual } from "node:util";
import { suggest } from "../plans/nearest.ts";
import { callId, openQuestions } from "../plans/result.ts";
import { isSettled, type NodeState } from "../plans/node-state.ts";
import type { RunState } from "../plans/state.ts";
import { quote, quoteAll } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import type { Entry } from "../protocol/event.ts";
import type { Plan, PlanInput, PlanNode } from "../protocol/plan.ts";
import type { RunSummary } from "../protocol/result.ts";
import { prepare, type Prepared, prepareStored, requireKeys } from "./prepare.ts";
import type { Registry } from "./registry.ts";

/** The run's own plan, with the code of its zod schemas if the plan is `given` again. */
export async function prepareAgain(
  { start }: RunState,
  given: PlanInput | undefined,
  registry: Registry,
  source: string,
): Promise<Prepared> {
  const stored = prepareStored(start.plan, registry, source);
  if (!given) return stored;
  const { plan, parsers } = await prepare(given, registry, source);
  // A fork's plan is its parent's with edits, and the parent's is the one that the user has.
  const gist = (whole: Plan) => (start.forked_from ? whole.nodes.map(unedited) : whole);
  if (!isDeepStrictEqual(gist(plan), gist(start.plan)))
    throw new InputError(source, ["it began with another plan. Give that one, or start a new run."]);
  return { ...stored, parsers };
}

function unedited(node: PlanNode): object {
  return { ...node, description: null, model: null, args: null, cacheable: null };
}

/** Throws unless `prepared` has all that the run's unfinished nodes need. */
export function requireResumable(state: RunState, prepared: Prepared, force: boolean, source: string): void {
  if (state.ended === "succeeded" || state.ended === "cancelled") return;
  if (!force) refuseMoveToDeepSeek(state, prepared, source);
  requireKeys(prepared, source);
  const unparsed = state.start.parsed_nodes.filter(
    (id) => !prepared.parsers.has(id) && willRun(state.node(id)),
  );
  if (unparsed.length > 0)
    throw new InputError(source, [
      `the zod schemas of ${quoteAll(unparsed)} hold code, which the journal cannot. Resume it with the "plan" option.`,
    ]);
}

/** DeepSeek is where a model goes when nothing else is named, so a forgotten flag must not send private work there. */
function refuseMoveToDeepSeek({ start, spending }: RunState, { deepSeek }: Prepared, source: string): void {
  const callsModels = spending.usage.calls > 0;
  // Any tool can call any model, and so can a fallback. Only a run that has no key and no need of one is safe.
  const moved = deepSeek.filter(
    ({ name, used, hasKey }) => Object.hasOwn(start.servers, name) && (used || hasKey || callsModels),
  );
  if (moved.length === 0) return;
  const before = new Set(moved.map(({ name }) => start.servers[name] ?? "a model of its program's own"));
  throw new InputError(source, [
    `it began on ${[...before].join(", ")}, and would now go to DeepSeek. Name its model and server again, or force it.`,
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
