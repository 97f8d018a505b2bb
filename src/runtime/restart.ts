import type { Exit } from "./actor.ts";

export type Restart = "permanent" | "transient" | "temporary";
export type Strategy = "one_for_one" | "one_for_all" | "rest_for_one";

export interface Allowance {
  /** More than this many restarts within `withinMs` make the supervisor give up. By default 10. */
  readonly maxRestarts?: number;
  /** By default 5 s. */
  readonly withinMs?: number;
}

export interface Supervision extends Allowance {
  /** By default `"one_for_one"`. */
  readonly strategy?: Strategy;
}

export interface Backoff {
  readonly initialMs: number;
  readonly maxMs: number;
  /** The most that is added at random, as a share of the delay. By default 0.2. */
  readonly jitter?: number;
  /** A quiet spell this long starts the doubling afresh. By default twice `maxMs`. */
  readonly resetMs?: number;
}

export function restartsAfter(restart: Restart, exit: Exit): boolean {
  return restart === "permanent" || (restart === "transient" && "error" in exit);
}

/** The restarts that still count once one more is made now, or undefined if that is one too many. */
export function spendRestart(
  earlier: readonly number[],
  now: number,
  { maxRestarts = 10, withinMs = 5000 }: Allowance,
): readonly number[] | undefined {
  if (maxRestarts === Infinity) return earlier;
  const recent = [...earlier.filter((time) => now - time < withinMs), now];
  return recent.length <= maxRestarts ? recent : undefined;
}

/** A run of failures with no quiet spell between them. */
export interface Streak {
  readonly failures: number;
  readonly delayMs: number;
  readonly restartedAt: number;
}

export function nextStreak(last: Streak | undefined, backoff: Backoff, now: number, random: number): Streak {
  const { initialMs, maxMs, jitter = 0.2, resetMs = 2 * maxMs } = backoff;
  const before = last && now - last.restartedAt < resetMs ? last.failures : 0;
  const delayMs = Math.min(initialMs * 2 ** Math.min(before, 64), maxMs) * (1 + jitter * random);
  return { failures: before + 1, delayMs, restartedAt: now + delayMs };
}

/** Who restarts along with a failed child, itself included, in start order. */
export function restartGroup<Child>(strategy: Strategy, children: readonly Child[], failed: Child): Child[] {
  const first = strategy === "one_for_all" ? 0 : children.indexOf(failed);
  return children.slice(first, strategy === "one_for_one" ? first + 1 : undefined);
}
