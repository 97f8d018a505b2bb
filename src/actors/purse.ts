import type { Ruling, Spending, Want } from "../plans/spending.ts";
import { type Link, List } from "../runtime/list.ts";

export type Grant = Exclude<Ruling, { kind: "wait" }>;

interface Waiter {
  readonly nodeId: string;
  readonly want: Want;
  readonly grant: (ruling: Grant) => void;
}

/** The model calls of a run that wait for its budget, oldest first. */
export class Purse {
  readonly #spending: Spending;
  readonly #waiting = new List<Waiter>();

  constructor(spending: Spending) {
    this.#spending = spending;
  }

  /** `grant` must journal the reservation before it returns, so that the next call is ruled on with it. */
  ask(nodeId: string, want: Want, grant: Waiter["grant"]): Link<unknown> {
    const place = this.#waiting.add({ nodeId, want, grant });
    this.review();
    return place;
  }

  /** A grant to an agent that has gone would never be settled, and its successor would wait on it for good. */
  dismiss(nodeId: string): void {
    for (let place = this.#waiting.first, next; place; place = next) {
      next = place.after;
      if (place.item.nodeId === nodeId) place.remove();
    }
  }

  /** To be called whenever a call has settled. */
  review(): void {
    for (let place = this.#waiting.first, next; place; place = next) {
      next = place.after;
      const { nodeId, want, grant } = place.item;
      const ruling = this.#spending.rule(nodeId, want);
      if (ruling.kind !== "wait") {
        place.remove();
        grant(ruling);
        // Smaller calls behind it could otherwise keep it waiting for good.
      } else if (ruling.on === "run") return;
    }
  }
}
