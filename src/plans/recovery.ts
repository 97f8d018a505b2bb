import type { Recovery } from "../protocol/event.ts";
import type { PlanNode } from "../protocol/plan.ts";
import type { NodeState } from "./state.ts";

/** Doubles from a quarter of a second up to half a minute, less up to a quarter at random so that retries spread. */
export function backoffMs(failures: number, random: number): number {
  return Math.round(Math.min(250 * 2 ** failures, 30_000) * (1 - random / 4));
}

/** What a node's policy makes of one more failed attempt. */
export function recoveryOf(node: PlanNode, state: NodeState, now: number, random: number): Recovery {
  const { max_retries = 0, fallback_strategy: strategy = "fail" } = node;
  if (state.failures < max_retries)
    return { next: "retry", retry_at: now + backoffMs(state.failures, random) };
  if (typeof strategy === "string") return { next: strategy };
  if ("default" in strategy) return { next: "default", output: strategy.default };
  return state.fellBack ? { next: "fail" } : { next: "fallback", retry_at: now };
}
