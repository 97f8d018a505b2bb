// What a run means, beside the calm one. Nothing here runs anything.
import { actorOf } from "../../plans/casting.ts";
import { quote } from "../../plans/wording.ts";
import type { Failure } from "../../protocol/errors.ts";
import type { Plan, PlanNode } from "../../protocol/plan.ts";
import type { Finding } from "../../runtime/simulation/finding.ts";
import { compare } from "./compare.ts";
import type { Ending, Rehearsal } from "./rehearsal.ts";
import type { CalmFailure } from "./report.ts";

/** An agent or a pattern hears of these, and rightly answers otherwise. The engine must hide all the rest. */
const HEARD = /: (stall|malformed|error)$/;

export interface FailedNode {
  readonly node_id: string;
  readonly error: Failure;
}

/** The faults among a run's choices. */
export function faultsIn({ trace }: Rehearsal): string[] {
  return trace.choices.filter((choice) => /^[!?]/.test(choice));
}

export function failedNodes({ result }: Ending): FailedNode[] {
  return Object.entries(result.nodes).flatMap(([node_id, { status, error }]) =>
    status === "failed" && error ? { node_id, error } : [],
  );
}

/** Whether only the order of messages could have given a run another result than the calm one's. */
export function isComparable(calm: Ending, rehearsal: Rehearsal): boolean {
  const faults = faultsIn(rehearsal);
  if (!rehearsal.value || faults.some((fault) => HEARD.test(fault))) return false;
  return faults.length === 0 || setbacksOf(rehearsal.value).join() === setbacksOf(calm).join();
}

/** The simulator's own finding, or else a result that differs though the engine vouched for it. */
export function findingOf(plan: Plan, calm: Ending, rehearsal: Rehearsal): Finding | undefined {
  const { value: ending, finding } = rehearsal;
  if (finding || !ending || !isComparable(calm, rehearsal)) return finding;
  const dependsOnTiming = (each: Ending) =>
    each.result.order_dependent || setbacksOf(each).includes("timeout");
  if ([calm, ending].some(dependsOnTiming)) return undefined;
  const [place] = compare(plan, calm, ending).places;
  if (!place) return undefined;
  const what = place.kind === "board" ? "board entry" : `${place.kind} of`;
  const message = `The result is not marked order_dependent, yet the ${what} ${quote(place.name)} is not the calm run's.`;
  return { code: "failed", message };
}

export function calmFailures(plan: Plan, calm: Ending, faked: ReadonlySet<string>): CalmFailure[] {
  const nodes = new Map(plan.nodes.map((node) => [node.node_id, node]));
  const isGuess = (node: PlanNode) =>
    !("agent_role" in node) && faked.has(actorOf(node)) && !node.output_schema;
  return failedNodes(calm).map(({ node_id, error }) => {
    const node = nodes.get(node_id) as PlanNode;
    const callsFake = calm.events.some(
      (event) =>
        event.type === "tool:result" &&
        event.node_id === node_id &&
        event.payload.tool !== actorOf(node) &&
        faked.has(event.payload.tool),
    );
    const readsFake = node.depends_on?.some((id) => isGuess(nodes.get(id) as PlanNode)) ?? false;
    return {
      node_id,
      error,
      guessed: "agent_role" in node ? error.code === "cannot_make_up" : callsFake || readsFake,
    };
  });
}

export function mendFor(
  { max_retries = 0, fallback_strategy = "fail" }: PlanNode,
  { code }: Failure,
): string {
  if (code === "diverged") return "Make its code take time, randomness and state from its step alone.";
  if (max_retries === 0)
    return `Give it "max_retries"${fallback_strategy === "fail" ? ' or a "fallback_strategy"' : ""}.`;
  return `Raise its "max_retries"${fallback_strategy === "fail" ? ', or give it a "fallback_strategy"' : ""}.`;
}

/** Why attempts failed, whether or not their nodes recovered. */
function setbacksOf({ events }: Ending): string[] {
  return events
    .flatMap(({ type, payload }) => (type === "agent:dispatch:failed" ? payload.error.code : []))
    .sort();
}
