import type { NodeView } from "../run-view.ts";

/** What sets an output apart from one that the node's own model made in this run. */
export function marksOf({ origin, state: { status, cached, degraded } }: NodeView): string[] {
  if (status !== "succeeded") return [];
  return [
    origin,
    cached && (cached === "exact" ? "cached" : "cached from a similar task"),
    degraded && "degraded",
  ].filter((mark) => typeof mark === "string");
}
