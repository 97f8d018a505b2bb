import type { Track } from "./agenda.ts";
import { logUniform, pickFrom, type Random } from "../random.ts";

/** Chooses among two or more tracks, by index. */
export type Pick = (ready: readonly Track[]) => number;

export const STRATEGIES = { random: randomWalk, pct, swarm };

export type StrategyName = keyof typeof STRATEGIES;

/** Priorities are dealt afresh this often, so that an actor that polls cannot starve the one that it waits for. */
const FAIRNESS = 2000;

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
  const priorities = new Map<Track, number>();
  const priorityOf = (track: Track) =>
    priorities.get(track) ?? (priorities.set(track, random()).get(track) as number);
  const highest = (ready: readonly Track[]) => {
    let best = 0;
    for (let at = 1; at < ready.length; at++)
      if (priorityOf(ready[at] as Track) > priorityOf(ready[best] as Track)) best = at;
    return best;
  };
  let step = 0;
  return (ready) => {
    if (changes.has(step++)) priorities.set(ready[highest(ready)] as Track, -step);
    if (step % FAIRNESS === 0) priorities.clear();
    return highest(ready);
  };
}

/** Each seed is its own kind of world: some tracks and kinds of move are slow, and fresh work may jump the queue. */
function swarm(random: Random): Pick {
  const spread = pickFrom(random, [1, 30, 1000]);
  const eagerness = pickFrom(random, [0, 0.5, 0.9]);
  const speeds = new Map<Track | Track["kind"], number>();
  const speedOf = (of: Track | Track["kind"]) =>
    speeds.get(of) ?? (speeds.set(of, logUniform(random, 1, spread)).get(of) as number);
  return (ready) => {
    if (random() < eagerness) return ready.length - 1;
    const weights = ready.map((track) => speedOf(track) * speedOf(track.kind));
    let left = random() * weights.reduce((sum, weight) => sum + weight);
    return Math.max(
      weights.findIndex((weight) => (left -= weight) < 0),
      0,
    );
  };
}
