import type { PlanNode } from "../../protocol/plan.ts";
import { compare } from "./compare.ts";
import { explainFailure, withFewestFaults } from "./explain.ts";
import { rehearseWatched, repeat } from "./intruders.ts";
import { failedNodes, faultsIn, findingOf, isComparable, mendFor } from "./judge.ts";
import { CALM, type Ending, type Production, type Rehearsal, rehearse, type Take } from "./rehearsal.ts";
import type { Intruder, RealFailure } from "./report.ts";
import { Tally } from "./tally.ts";

const UNREPEATABLE = {
  code: "nondeterminism",
  message: "Nondeterminism: two runs with the same choices took other steps, and no tool could be blamed.",
} as const;

/** Why a search can go no further. */
export type Halt = { readonly intruder: Intruder } | { readonly failure: RealFailure };

/** The runs of one search: the calm one, and others that are held against it. */
export class Investigation {
  readonly tally = new Tally();
  readonly #production: Production;
  #calm: Rehearsal | undefined;

  constructor(production: Production) {
    this.#production = production;
  }

  get calm(): Ending | undefined {
    return this.#calm?.value;
  }

  async begin(): Promise<Halt | undefined> {
    const { rehearsal, intruder } = await rehearseWatched(this.#production, CALM);
    if (intruder) return { intruder };
    this.#calm = rehearsal;
    this.tally.count(CALM, rehearsal);
    const { finding } = rehearsal;
    if (finding) return { failure: await explainFailure(this.#production, CALM, { ...rehearsal, finding }) };
    return this.#confirm(CALM, rehearsal);
  }

  async attempt(take: Take): Promise<Halt | undefined> {
    const production = this.#production;
    const judge = (each: Rehearsal) => findingOf(production.plan, this.calm as Ending, each);
    const rehearsal = await rehearse(production, take);
    this.tally.count(take, rehearsal);
    const finding = judge(rehearsal);
    const isNews = finding !== undefined || (await this.#record(take, rehearsal));
    if (!isNews) return undefined;
    // Nothing is believed until both runs repeat. A tool may read the clock only to the second.
    const halt =
      (await this.#confirm(take, rehearsal)) ?? (await this.#confirm(CALM, this.#calm as Rehearsal));
    return (
      halt ??
      (finding && { failure: await explainFailure(production, take, { ...rehearsal, finding }, judge) })
    );
  }

  /** Says whether the run showed anything new. */
  async #record(take: Take, rehearsal: Rehearsal): Promise<boolean> {
    const { plan } = this.#production;
    const calm = this.calm as Ending;
    const addComparison = (ending: Ending) =>
      this.tally.addComparison(calm, { take, ending }, compare(plan, calm, ending));
    const ending = rehearsal.value as Ending;
    if (isComparable(calm, rehearsal)) return addComparison(ending);

    const failed = failedNodes(ending).filter(
      ({ node_id }) =>
        calm.result.nodes[node_id]?.status !== "failed" && !this.tally.hasVaryingStatus(node_id),
    );
    let isNews = false;
    for (const node of failed.filter((each) => !this.tally.isKnownWeakness(each))) {
      const simplest = await withFewestFaults(this.#production, take, rehearsal, node);
      const faults = faultsIn(simplest).map((choice) => choice.slice(1));
      // A race that was lost beside a fault, and not for it, is no weakness.
      if (faults.length === 0) {
        isNews = addComparison(simplest.value as Ending) || isNews;
        continue;
      }
      const mend = mendFor(
        plan.nodes.find(({ node_id }) => node_id === node.node_id) as PlanNode,
        node.error,
      );
      this.tally.addWeakness({ ...node, seed: take.seed, faults, mend });
      isNews = true;
    }
    if (failed.some((node) => this.tally.isKnownWeakness(node))) this.tally.countFailedByFaults();
    return isNews;
  }

  async #confirm(take: Take, rehearsal: Rehearsal): Promise<Halt | undefined> {
    const doubt = await repeat(this.#production, take, rehearsal);
    if (doubt !== "unexplained") return doubt && { intruder: doubt };
    return { failure: await explainFailure(this.#production, take, { ...rehearsal, finding: UNREPEATABLE }) };
  }
}
