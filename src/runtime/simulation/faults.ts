import { badOption } from "../spec.ts";
import { MISHAPS, type Site } from "./mishaps.ts";
import type { World } from "./world.ts";

const SWITCHES = ["reorder", "delay", "actorCrash", "threadDeath", "processCrash"] as const;

/** What may go wrong. Only `reorder` is on unless asked for. */
export type Faults = {
  /** Mail from different threads arrives in any order. */
  readonly reorder?: boolean;
  /** Work may fall this many milliseconds behind the clock, so that timers overtake it. `true` is 100. */
  readonly delay?: boolean | number;
  readonly actorCrash?: boolean;
  readonly threadDeath?: boolean;
  /** An engine loses all that is not in its store, and resumes its runs. */
  readonly processCrash?: boolean;
  /** The most faults in one run, delays aside, so that it can still end. By default 3. */
  readonly limit?: number;
} & { readonly [At in Site]?: boolean | readonly (typeof MISHAPS)[At][number][] };

export function checkFaults(faults: Faults): void {
  if (typeof faults !== "object" || faults === null)
    throw badOption("faults", faults, "an object, such as { actorCrash: true }");
  const known: readonly string[] = [...SWITCHES, ...Object.keys(MISHAPS), "limit"];
  for (const [name, value] of Object.entries(faults)) {
    if (!known.includes(name)) throw badOption("A fault", name, `one of ${known.join(", ")}`);
    const expected = value === undefined ? undefined : expectedOf(name, value);
    if (expected) throw badOption(`faults.${name}`, value, expected);
  }
}

/** What a fault's setting should be, if it is not. */
function expectedOf(name: string, value: unknown): string | undefined {
  const isAmount = typeof value === "number" && value >= 0 && value < Infinity;
  if (name === "limit") return isAmount && Number.isInteger(value) ? undefined : "a whole number, 0 or more";
  if (typeof value === "boolean") return undefined;
  if (name === "delay") return isAmount ? undefined : "true, false or a number of milliseconds";
  const kinds: readonly unknown[] | undefined = MISHAPS[name as Site];
  if (!kinds) return "true or false";
  const fits = Array.isArray(value) && value.every((kind) => kinds.includes(kind));
  return fits ? undefined : `true, false or a list from "${kinds.join('", "')}"`;
}

/** Whether anything can go wrong but the order of events. */
export function injectsAny(faults: Faults): boolean {
  const switches = Object.values({ ...faults, reorder: false, limit: 0 });
  return switches.some((on) => (Array.isArray(on) ? on.length > 0 : on));
}

export function mishapsAt(site: Site, faults: Faults): readonly string[] {
  const wanted = faults[site];
  return wanted === true ? MISHAPS[site] : wanted || [];
}

export function delayMs({ delay }: Faults): number {
  return delay === true ? 100 : delay || 0;
}

/** A fault that strikes between two moves. */
export interface Upset {
  readonly kind: "delay" | "actorCrash" | "threadDeath" | "processCrash";
  /** Names it in a schedule, and tells a reader what happened. */
  readonly key: string;
  strike(): void;
}

/** The crashes and deaths that could strike now. */
export function upsetsIn(world: World, faults: Faults): Upset[] {
  const upsets: Upset[] = [];
  for (const cell of faults.actorCrash ? world.victims() : []) {
    upsets.push({
      kind: "actorCrash",
      key: `${world.cast.nameOf(cell.spec.ref)} crashes`,
      strike: () => world.crash(cell),
    });
  }
  for (const { thread } of faults.threadDeath ? world.kernels.slice(1) : []) {
    upsets.push({ kind: "threadDeath", key: `thread ${thread} dies`, strike: () => world.kill(thread) });
  }
  if (faults.processCrash && world.hasEngine) {
    upsets.push({ kind: "processCrash", key: "the process crashes", strike: () => world.crashProcess() });
  }
  return upsets;
}
