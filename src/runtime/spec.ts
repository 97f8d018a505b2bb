import { TroupeError } from "../protocol/errors.ts";
import type { ActorDefinition, ActorRef, SpawnOptions } from "./actor.ts";
import type { Backoff, Restart, Supervision } from "./restart.ts";
import { copy } from "./value.ts";

export interface Settings {
  readonly restart: Restart;
  readonly backoff: Backoff | undefined;
  readonly mailboxLimit: number;
  readonly shutdownMs: number;
}

/** How code crosses a thread: never as source text. */
export interface Source {
  readonly module: string;
  readonly name: string;
}

/** For each thread, the id of an actor's topmost ancestor there, if it has one. */
export type Elders = readonly (number | undefined)[];

/** All that it takes to start an actor again. */
export interface Spec {
  readonly ref: ActorRef;
  readonly definition: ActorDefinition | Source;
  readonly argument: unknown;
  readonly settings: Settings;
  readonly elders: Elders | undefined;
}

export function eldersOfChildren({ ref, elders = [] }: Spec): Elders {
  return elders[ref.thread] ? elders : Object.assign([...elders], { [ref.thread]: ref.id });
}

export const DEFAULT_SETTINGS: Settings = {
  restart: "transient",
  backoff: undefined,
  mailboxLimit: 2 ** 20,
  shutdownMs: 5000,
};

const SPAWN_OPTIONS = ["restart", "placement", "name", "backoff", "mailboxLimit", "shutdownMs"];

export function settingsFrom(options: SpawnOptions | undefined): Settings {
  if (!options) return DEFAULT_SETTINGS;
  refuseUnknown(options, SPAWN_OPTIONS);
  const {
    restart = DEFAULT_SETTINGS.restart,
    mailboxLimit = DEFAULT_SETTINGS.mailboxLimit,
    shutdownMs = DEFAULT_SETTINGS.shutdownMs,
    backoff,
  } = options;
  if (restart !== "transient" && restart !== "temporary" && restart !== "permanent") {
    throw badOption("restart", restart, '"permanent", "transient" or "temporary"');
  }
  if (!(mailboxLimit >= 1)) throw badOption("mailboxLimit", mailboxLimit, "1 or more");
  if (!(shutdownMs >= 0)) throw badOption("shutdownMs", shutdownMs, "0 or more");
  if (backoff && !(backoff.initialMs >= 0 && backoff.maxMs >= backoff.initialMs)) {
    throw badOption("backoff", JSON.stringify(backoff), "{ initialMs, maxMs } with 0 <= initialMs <= maxMs");
  }
  if (backoff) refuseNegative({ jitter: backoff.jitter, resetMs: backoff.resetMs });
  return { restart, backoff: copy(backoff), mailboxLimit, shutdownMs };
}

export function checkSupervision({
  strategy = "one_for_one",
  maxRestarts,
  withinMs,
}: Supervision = {}): void {
  if (!["one_for_one", "one_for_all", "rest_for_one"].includes(strategy)) {
    throw badOption("strategy", strategy, '"one_for_one", "one_for_all" or "rest_for_one"');
  }
  refuseNegative({ maxRestarts, withinMs });
}

/** A misspelt option must not pass for an absent one. */
export function refuseUnknown(options: object, known: readonly string[]): void {
  for (const name in options)
    if (!known.includes(name)) throw badOption("An option", `"${name}"`, `one of ${known.join(", ")}`);
}

function refuseNegative(options: Record<string, number | undefined>): void {
  for (const [name, value = 0] of Object.entries(options)) {
    if (!(value >= 0)) throw badOption(name, value, "0 or more");
  }
}

export function badOption(name: string, value: unknown, expected: string): TroupeError {
  return new TroupeError("bad_option", `${name} must be ${expected}, not ${String(value)}.`);
}
