import { type Faults, mishapsAt } from "../../runtime/simulation/faults.ts";

/**
 * The faults of one seed. A run has room for only a few, and crashes, which have a chance at every step, would take
 * them all. So half the seeds keep to faults at calls, and half of those to the two that try a node's own policy.
 */
export function faultsFor(seed: number, allowed: Faults): Faults {
  const { model, store, tool } = allowed;
  const stalls = mishapsAt("model", allowed).includes("stall");
  if (seed % 4 === 1 && (model || store || tool)) return { model, store, tool };
  if (seed % 4 === 3 && (stalls || tool)) return { model: stalls && ["stall"], tool };
  return allowed;
}
