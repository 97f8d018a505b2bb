import type { ActorRef } from "../actor.ts";
import type { Request } from "../requests.ts";
import type { Cast, Player } from "./cast.ts";

const MOST_LISTED = 12;

/** An open ask or send. */
export interface Wait {
  readonly request: Request;
  readonly asker: Player;
  readonly to: ActorRef;
  readonly name: string;
  /** How things stood just before its time ran out. */
  stall?: Stall;
}

export interface Stall {
  /** A ring of handlers; no way forward but a timeout; or others were still at work. */
  readonly kind: "cycle" | "standstill" | "slow";
  readonly waits: string;
}

/** Who waits for whom. With no cycle to point at, it names everyone. */
export function describeStall(waits: readonly Wait[], cast: Cast, isStill: boolean): Stall {
  const cycle = findCycle(waits);
  const lines = (cycle ?? waits).map(
    ({ asker, to, name }) => `${asker.name} waits for ${cast.nameOf(to)} to answer "${name}"`,
  );
  const askers = new Set(waits.map(({ asker }) => asker));
  for (const player of isStill && !cycle ? cast.all : []) {
    if (player.cell?.life?.busy && !player.turns.closed && !askers.has(player))
      lines.push(`${player.name} is in a handler that waits for a promise that nothing settles`);
  }
  if (lines.length === 0) lines.push("the scenario waits for a promise that no actor or timer will settle");
  if (lines.length > MOST_LISTED)
    lines.splice(MOST_LISTED, Infinity, `and ${lines.length - MOST_LISTED} more`);
  return { kind: cycle ? "cycle" : isStill ? "standstill" : "slow", waits: `${lines.join("; ")}.` };
}

/** A ring of unfinished handlers, each waiting for the next to get to its ask. */
function findCycle(waits: readonly Wait[]): Wait[] | undefined {
  const byAsker = new Map<number | undefined, Wait[]>();
  for (const wait of waits) {
    const { holder, holderTurn } = wait.request;
    if (!holder?.busy || holder.turn !== holderTurn) continue;
    if (!byAsker.get(holder.cell.id)?.push(wait)) byAsker.set(holder.cell.id, [wait]);
  }
  // Depth first, using up each wait as it is followed.
  for (const start of byAsker.keys()) {
    const path: Wait[] = [];
    for (let at = start; at !== undefined;) {
      const wait = byAsker.get(at)?.pop();
      if (!wait) {
        at = path.pop()?.asker.cell?.id;
        continue;
      }
      path.push(wait);
      const closes = path.findIndex(({ asker }) => asker.cell?.id === wait.to.id);
      if (closes >= 0) return path.slice(closes);
      at = wait.to.id;
    }
  }
  return undefined;
}
