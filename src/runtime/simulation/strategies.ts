import type { Track } from "./agenda.ts";
import { logUniform, pickFrom, type Random } from "../random.ts";

/** Chooses among two or more tracks, by index. */
export type Pick = (ready: readonly Track[]) => number;

export const STRATEGIES = { random: randomWalk, pct, swarm };

export type StrategyName = keyof typeof STRATEGIES;

function randomWalk(random: Random): Pick {
  return (ready) => Math.floor(random() * ready.length);
}

/**
 * Probabilistic concurrency testing: always runs the highest of random priorities, and at a few random steps demotes
 * whoever is running. The length of the run is guessed, since a seed must mean the same with no run before it.
 */
function pct(random: Random): Pick {
  const horizon = logUniform(random, 4, 512);
  const changes = new Set(
    Array.from({ length: 1 + Math.floor(random() * 3) }, () => Math.floor(random() * horizon)),
  );
  // Ranking whole families gives a lone actor the same chance against a hundred alike as against one.
  const unit = pickFrom(random, ["key", "owner", "family"] as const);
  const priorities = new Draws<string>(random);
  const highest = (ready: readonly Track[]) => {
    let [best, top] = [0, -Infinity];
    ready.forEach((track, at) => {
      const priority = priorities.of(track[unit]);
      // Of equals the newest wins, so that one of a family gets somewhere before the next begins.
      if (priority >= top) [best, top] = [at, priority];
    });
    return best;
  };
  let step = 0;
  return (ready) => {
    if (changes.has(step++)) priorities.set((ready[highest(ready)] as Track)[unit], -step);
    return highest(ready);
  };
}

/** Each seed is its own kind of world: some tracks and kinds of move are slow, and fresh work may jump the queue. */
function swarm(random: Random): Pick {
  const spread = pickFrom(random, [1, 30, 1000]);
  const eagerness = pickFrom(random, [0, 0.5, 0.9]);
  const familiesShare = random() < 0.5;
  const speeds = new Draws<Track | Track["kind"]>(() => logUniform(random, 1, spread));
  return (ready) => {
    if (random() < eagerness) return ready.length - 1;
    const crowds = new Map<string, number>();
    for (const { family } of familiesShare ? ready : []) crowds.set(family, (crowds.get(family) ?? 0) + 1);
    const weights = ready.map(
      (track) => (speeds.of(track) * speeds.of(track.kind)) / (crowds.get(track.family) ?? 1),
    );
    let left = random() * weights.reduce((sum, weight) => sum + weight);
    return Math.max(
      weights.findIndex((weight) => (left -= weight) < 0),
      0,
    );
  };
}

/** A number for each key, drawn when it is first needed. */
export class Draws<Key> extends Map<Key, number> {
  readonly #draw: Random;

  constructor(draw: Random) {
    super();
    this.#draw = draw;
  }

  of(key: Key): number {
    let drawn = this.get(key);
    if (drawn === undefined) this.set(key, (drawn = this.#draw()));
    return drawn;
  }
}
