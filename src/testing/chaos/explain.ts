// Cuts a run down to what it took to go wrong.
import type { Finding } from "../../runtime/simulation/finding.ts";
import { shrink } from "../shrink.ts";
import { type FailedNode, failedNodes, faultsIn } from "./judge.ts";
import { CALM, type Production, type Rehearsal, rehearse, type Take } from "./rehearsal.ts";
import type { RealFailure } from "./report.ts";

const LAST_STEPS = 20;

export type Judge = (rehearsal: Rehearsal) => Finding | undefined;

export async function explainFailure(
  production: Production,
  take: Take,
  failed: Rehearsal & { readonly finding: Finding },
  judge: Judge = ({ finding }) => finding,
): Promise<RealFailure> {
  const { code, message } = failed.finding;
  const failure = { code, message, seed: take === CALM ? null : take.seed };
  // A run with no end is too long to shrink, and one that does not repeat cannot be.
  if (code === "livelock" || code === "nondeterminism")
    return { ...failure, schedule: failed.trace.lines.slice(-LAST_STEPS) };
  const choices = await shrink(failed, async (director) => {
    const rehearsal = await rehearse(production, take, { director });
    return { ...rehearsal, finding: judge(rehearsal) };
  });
  const { trace } = await rehearse(production, { ...take, choices }, { keepLines: true });
  return { ...failure, schedule: trace.lines };
}

/** The same run, without each fault that the node's failure did not need. */
export async function withFewestFaults(
  production: Production,
  take: Take,
  failed: Rehearsal,
  { node_id, error }: FailedNode,
): Promise<Rehearsal> {
  const isSame = (other: FailedNode) => other.node_id === node_id && other.error.code === error.code;
  let best = failed;
  for (const fault of new Set(faultsIn(failed))) {
    const choices = best.trace.choices.filter((choice) => choice !== fault);
    const simpler = await rehearse(production, { ...take, choices });
    if (simpler.value && failedNodes(simpler.value).some(isSame)) best = simpler;
  }
  return best;
}
