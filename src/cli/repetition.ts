import type { Replay } from "../protocol/result.ts";

/** Caches fill and code is compiled during these. */
const WARM_UP = 20;
/** A collection takes longer than most replays. */
const MOST_STRETCHES = 9;
/** What the heap may gain for no lasting reason. */
const NOISE = { bytesInAll: 20_000, bytesPerReplay: 256 };

export interface Repetition {
  readonly times: number;
  readonly warm_up: number;
  readonly tokens: { readonly level: boolean; readonly least: number; readonly most: number };
  readonly memory: Memory;
}

interface Memory {
  readonly level: boolean;
  readonly first_bytes: number;
  readonly last_bytes: number;
  readonly bytes_per_replay: number;
}

/** Replays again and again, and stops at the first divergence. */
export async function repeat(
  times: number,
  replayOnce: () => Promise<Replay>,
  measure: () => Promise<number>,
): Promise<{ replay: Replay; repetition?: Repetition }> {
  const stretch = Math.ceil(times / MOST_STRETCHES);
  const heaps: number[] = [];
  let [least, most] = [Infinity, 0];
  for (let done = 1 - WARM_UP; ; done++) {
    const replay = await replayOnce();
    if (replay.divergence) return { replay };
    [least, most] = [Math.min(least, replay.tokens), Math.max(most, replay.tokens)];
    if (done >= 0 && (times - done) % stretch === 0) heaps.push(await measure());
    if (done < times) continue;
    const tokens = { level: least === most, least, most };
    return { replay, repetition: { times, warm_up: WARM_UP, tokens, memory: judgeMemory(heaps, stretch) } };
  }
}

/** A leak adds to most stretches and a cache to a few, so the median gain tells them apart. */
export function judgeMemory(heaps: readonly number[], replaysApart: number): Memory {
  const gains = heaps.slice(1).map((heap, at) => heap - (heaps[at] as number));
  const median = gains.sort((a, b) => a - b)[Math.floor((gains.length - 1) / 2)] ?? 0;
  return {
    level: median <= NOISE.bytesInAll / gains.length + NOISE.bytesPerReplay * replaysApart,
    first_bytes: heaps[0] ?? 0,
    last_bytes: heaps.at(-1) ?? 0,
    bytes_per_replay: Math.round(median / replaysApart),
  };
}
