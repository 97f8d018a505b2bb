import { TroupeError } from "../protocol/errors.ts";
import type { ActorDefinition, ActorRef, SpawnOptions } from "./actor.ts";
import type { Backoff, Restart } from "./restart.ts";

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

/** All that it takes to start an actor again. */
export interface Spec {
  readonly ref: ActorRef;
  readonly definition: ActorDefinition | Source;
  readonly argument: unknown;
  readonly settings: Settings;
}

export const DEFAULT_SETTINGS: Settings = {
  restart: "transient",
  backoff: undefined,
  mailboxLimit: 2 ** 20,
  shutdownMs: 5000,
};

export function settingsFrom(options: SpawnOptions | undefined): Settings {
  if (!options) return DEFAULT_SETTINGS;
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
  return { restart, backoff: backoff && { ...backoff }, mailboxLimit, shutdownMs };
}

export function badOption(name: string, value: unknown, expected: string): TroupeError {
  return new TroupeError("bad_option", `${name} must be ${expected}, not ${String(value)}.`);
}
