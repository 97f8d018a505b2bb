import type { Cap } from "../protocol/budget.ts";
import type { RunView } from "./run-view.ts";

type Unit = keyof Cap;

/** Enough for a usual call's worst case, which is what must fit. */
const HEADROOM: Readonly<Record<Unit, number>> = { tokens: 16_000, usd: 0.02 };

export interface ReachedCap {
  /** Undefined for the run's own cap. */
  readonly node_id: string | undefined;
  readonly unit: Unit;
  readonly cap: number;
  readonly spent: number;
}

/** The journal says which nodes wait, but not on which cap. It is each one's tightest, and any other that is nearly spent. */
export function capsReached(waiting: readonly string[], view: RunView): ReachedCap[] {
  const { budget } = view.state.spending;
  const ofRun = capsOf(undefined, budget, view.spent);
  const reached = waiting.flatMap((id) => {
    const { node, spent } = view.node(id);
    const caps = [...ofRun, ...capsOf(id, { ...node.budget, ...budget.nodes?.[id] }, spent)];
    const least = Math.min(...caps.map(callsLeft));
    return caps.filter((cap) => callsLeft(cap) <= Math.max(1, least));
  });
  return [...new Set(reached)];
}

/** The flag that doubles a cap, or adds room for a call if that is more. */
export function raisingWords({ node_id, unit, cap, spent }: ReachedCap): string[] {
  const higher = Number(Math.max(2 * cap, spent + HEADROOM[unit]).toPrecision(2));
  return node_id === undefined
    ? [`--budget-${unit}`, `${higher}`]
    : [`--node-${unit}`, `${node_id}=${higher}`];
}

function capsOf(node_id: string | undefined, caps: Cap, spent: Required<Cap>): ReachedCap[] {
  return (["tokens", "usd"] as const).flatMap((unit) => {
    const cap = caps[unit];
    return cap === undefined ? [] : { node_id, unit, cap, spent: spent[unit] };
  });
}

function callsLeft({ unit, cap, spent }: ReachedCap): number {
  return (cap - spent) / HEADROOM[unit];
}
