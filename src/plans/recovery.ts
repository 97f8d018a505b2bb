import type { Recovery } from "../protocol/event.ts";
import type { PlanNode } from "../protocol/plan.ts";
import type { NodeState } from "./node-state.ts";
import type { Failure } from "../protocol/errors.ts";

/** Doubles from a quarter of a second up to half a minute, less up to a quarter at random so that retries spread. */
export function backoffMs(failures: number, random: number): number {
  return Math.round(Math.min(250 * 2 ** failures, 30_000) * (1 - random / 4));
}

/** What a node's policy makes of one more failed attempt. */
export function recoveryOf(
  node: PlanNode,
  state: NodeState,
  error: Failure,
  now: number,
  random: number,
): Recovery {
  const { max_retries = 0, fallback_strategy: strategy = "fail" } = node;
  // A person has said no, and trying again would only ask them again.
  const refused = error.code === "rejected";
  if (!refused && state.failures < max_retries)
    return { next: "retry", retry_at: now + backoffMs(state.failures, random) };
  if (typeof strategy === "string") return { next: strategy };
  if ("default" in strategy) return { next: "default", output: strategy.default };
  return state.fellBack || refused ? { next: "fail" } : { next: "fallback", retry_at: now };
}
