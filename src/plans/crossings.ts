import type { Change } from "../protocol/board.ts";

type Order = readonly number[];
type Use = "read" | "commuting" | "other";

const CLASHES: Readonly<Record<Use, readonly Use[]>> = {
  read: ["commuting", "other"],
  commuting: ["read", "other"],
  other: ["read", "commuting", "other"],
};

/** Notices when parallel scopes of one attempt meet on the board, since what they see then depends on timing. */
export class Crossings {
  readonly #uses = new Map<string, Record<Use, Order[]>>();

  /** Notes a read or a change, and says whether it has met another. */
  add(entry: string, order: Order, change?: Change): boolean {
    const use = !change ? "read" : "by" in change || "items" in change ? "commuting" : "other";
    const uses = this.#uses.get(entry) ?? { read: [], commuting: [], other: [] };
    this.#uses.set(entry, uses);
    const crosses = CLASHES[use].some((kind) => uses[kind].some((other) => overlap(order, other)));
    // A use stands for those that came before it in its own line of work.
    const last = uses[use].at(-1);
    if (last && !overlap(order, last)) uses[use].pop();
    uses[use].push(order);
    return crosses;
  }
}

/** An order is a pair for each scope: a group of moves that were open together, then the move. */
function overlap(a: Order, b: Order): boolean {
  return a.findIndex((number, at) => number !== b[at]) % 2 === 1;
}
