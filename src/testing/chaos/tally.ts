import { isDeepStrictEqual } from "node:util";
import { type Comparison, valueAt } from "./compare.ts";
import type { FailedNode } from "./judge.ts";
import { CALM, type Ending, type Rehearsal, type Take } from "./rehearsal.ts";
import type { ChaosReport, Difference, Place, Sighting, Weakness } from "./report.ts";

interface Seen {
  readonly take: Take;
  readonly ending: Ending;
}

/** What the runs of one search add up to. */
export class Tally {
  readonly #hashes = new Set<string>();
  readonly #runs = { total: 0, without_faults: 0, with_faults: 0, failed_by_faults: 0 };
  readonly #called = new Set<string>();
  readonly #differences = new Map<string, Difference>();
  readonly #byChance = new Set<string>();
  readonly #weaknesses = new Map<string, Weakness>();
  /** The first run to agree with the calm one. */
  #agreeing: Seen | undefined;
  #resumes = 0;
  #approvals = 0;
  #questions = 0;
  readonly #liftedCaps = new Set<string>();
  #marked = false;

  count(take: Take, { trace, value }: Rehearsal): void {
    this.#hashes.add(trace.hash);
    this.#runs.total++;
    if (take !== CALM) this.#runs[take.faults ? "with_faults" : "without_faults"]++;
    if (!value) return;
    this.#resumes += value.resumes;
    this.#approvals += value.approvals;
    this.#questions += value.questions;
    for (const id of value.liftedCaps) this.#liftedCaps.add(id);
    for (const { type, payload } of value.events) if (type === "tool:use") this.#called.add(payload.tool);
  }

  /** Says whether the run differs from the calm one in a place where none had. */
  addComparison(calm: Ending, seen: Seen, { places, byChance }: Comparison): boolean {
    this.#marked ||= seen.ending.result.order_dependent;
    for (const id of byChance) this.#byChance.add(id);
    if (places.length === 0) this.#agreeing ??= seen;
    const { size } = this.#differences;
    for (const place of places) {
      const key = `${place.kind} ${place.name}`;
      const now = sighting(place, seen);
      const [first, second] = this.#differences.get(key)?.seen ?? [
        sighting(place, { take: CALM, ending: calm }),
        now,
      ];
      const isThird = first.seed === null && !isDeepStrictEqual(second.value, now.value);
      this.#differences.set(key, { ...place, seen: isThird ? [second, now] : [first, second] });
    }
    return this.#differences.size > size;
  }

  hasVaryingStatus(nodeId: string): boolean {
    return this.#differences.has(`status ${nodeId}`);
  }

  isKnownWeakness({ node_id, error }: FailedNode): boolean {
    return this.#weaknesses.has(`${error.code} ${node_id}`);
  }

  addWeakness(weakness: Weakness): void {
    this.#weaknesses.set(`${weakness.error.code} ${weakness.node_id}`, weakness);
  }

  countFailedByFaults(): void {
    this.#runs.failed_by_faults++;
  }

  summary(withEffects: readonly string[]) {
    return {
      runs: { ...this.#runs, distinct: this.#hashes.size },
      resumes: this.#resumes,
      approvals: this.#approvals,
      questions_approved: this.#questions,
      lifted_caps: [...this.#liftedCaps],
      faked_tools: withEffects.filter((name) => this.#called.has(name)),
      marked_order_dependent: this.#marked,
      differences: [...this.#differences.values()].map((difference) => this.#withTwoSeeds(difference)),
      left_to_chance: [...this.#byChance],
      weaknesses: [...this.#weaknesses.values()],
    } satisfies Partial<ChaosReport>;
  }

  /** A seed is more use than the calm run, which has none. */
  #withTwoSeeds({ seen: [first, second], ...place }: Difference): Difference {
    const twin = this.#agreeing && sighting(place, this.#agreeing);
    const standsIn = twin && first.seed === null && isDeepStrictEqual(twin.value, first.value);
    return { ...place, seen: [standsIn ? twin : first, second] };
  }
}

function sighting(place: Place, { take, ending }: Seen): Sighting {
  const seed = take === CALM ? null : take.seed;
  return { seed, with_faults: take.faults !== undefined, value: valueAt(place, ending) };
}
