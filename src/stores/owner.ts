import { hostname } from "node:os";
import { fieldOf } from "../protocol/errors.ts";
import type { RunSummary } from "../protocol/result.ts";
import type { StoredRun } from "../protocol/store.ts";

/** Names an engine of this process as a run's writer. The start time tells it from an earlier one with the same pid. */
export function ownerFor(engineId: string): string {
  return `${process.pid} ${Math.round(performance.timeOrigin)} ${hostname()} ${engineId}`;
}

/** Whether the process that `owner` names may still be writing, as the one that `self` names can tell. */
export function isAlive(owner: string, self: string): boolean {
  if (owner === self) return true;
  const [pid, start, host] = owner.split(" ");
  const [ownPid, ownStart, ownHost] = self.split(" ");
  // A file store is not shared between machines, so another name is an earlier container's.
  if (host !== ownHost) return false;
  if (pid === ownPid) return start === ownStart;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return fieldOf(error, "code") === "EPERM";
  }
}

/** A run whose writer has died is paused, whatever it last wrote. */
export function summarize({ owner, ...run }: StoredRun, self: string): RunSummary {
  return run.status === "running" && !isAlive(owner, self) ? { ...run, status: "paused" } : run;
}
