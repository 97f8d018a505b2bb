import { forkEntries, nodesToRedo } from "../plans/fork.ts";
import { toJson } from "../plans/json-value.ts";
import { suggest } from "../plans/nearest.ts";
import { compileSchema } from "../plans/output-schema.ts";
import type { Redact } from "../plans/redact.ts";
import { RunState } from "../plans/state.ts";
import { quote } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import type { Entry } from "../protocol/event.ts";
import type { PlanNode } from "../protocol/plan.ts";
import type { ForkOptions } from "./api.ts";

export interface Offshoot {
  readonly parent: string;
  readonly trace_id: string;
  readonly timestamp: number;
  readonly redact: Redact;
}

/** The journal that a fork starts with. Throws an InputError for an edit that does not fit its node. */
export function forkOf(
  entries: readonly Entry[],
  options: ForkOptions,
  { parent, trace_id, timestamp, redact }: Offshoot,
): Entry[] {
  const state = RunState.of(entries);
  const { plan } = state.start;
  const { from, prompt, model, args, output } = options;
  const refuse = (problem: string) => new InputError(`run ${parent}`, [problem]);
  const ids = plan.nodes.map(({ node_id }) => node_id);
  const old = plan.nodes[ids.indexOf(from)];
  if (!old) throw refuse(`it has no node ${quote(String(from))} to fork from. ${suggest(String(from), ids)}`);

  const edits = {
    description: redact(prompt),
    model,
    args: args === undefined ? undefined : redact(toJson(args, "The args")),
  };
  const given = Object.entries(edits).filter(([, value]) => value !== undefined);
  // The node is meant to run again, which a cached output would prevent.
  const node = {
    ...old,
    ...Object.fromEntries(given),
    ...(old.cacheable && { cacheable: false }),
  } as PlanNode;
  if ("agent_role" in old ? args !== undefined : (prompt ?? model) !== undefined) {
    throw refuse(
      `node ${quote(from)} ${"agent_role" in old ? 'is an agent, so it has no "args"' : "is not an agent, so it has no prompt or model"}.`,
    );
  }
  if (output !== undefined && given.length > 0)
    throw refuse("a node that is given its output does not run, so its other edits would do nothing.");
  const value = output === undefined ? undefined : redact(toJson(output, "The output"));
  const checks = value !== undefined && node.output_schema && !state.start.parsed_nodes.includes(from);
  const misfit = checks ? compileSchema(node.output_schema)(value) : undefined;
  if (misfit) throw refuse(`the output does not fit the "output_schema" of node ${quote(from)}: ${misfit}.`);

  const redo = nodesToRedo(state, entries, from);
  const unfinished = value === undefined ? undefined : node.depends_on?.find((id) => redo.has(id));
  if (unfinished)
    throw refuse(
      `node ${quote(from)} cannot be given an output while ${quote(unfinished)}, which it depends on, has yet to run.`,
    );
  const payload = {
    ...state.start,
    plan: { ...plan, nodes: plan.nodes.map((each) => (each === old ? node : each)) },
    trace_id,
    budget: state.spending.budget,
    forked_from: { run_id: parent, node_id: from },
  };
  const start = { type: "run:started", payload, timestamp, parent: 0, node_id: null, attempt: 0 } as const;
  return forkEntries(state, entries, redo, {
    start,
    given: value === undefined ? undefined : { node, output: value },
  });
}
