import { PRIORITIES } from "../../protocol/priority.ts";
import type { Ticket } from "./ticket.ts";

/** Tickets by run. A map keeps its order of insertion, which here is the order of turns. */
type Turns = Map<string, Set<Ticket>>;

/** Higher priorities go first. Within one, runs take turns, so a wide run does not hold up a narrow one. */
export class FairQueue {
  size = 0;
  readonly #levels = new Map(PRIORITIES.toReversed().map((priority) => [priority, new Map() as Turns]));

  add(ticket: Ticket): void {
    const turns = this.#turnsOf(ticket);
    turns.set(ticket.run_id, (turns.get(ticket.run_id) ?? new Set<Ticket>()).add(ticket));
    this.size++;
  }

  peek(): Ticket | undefined {
    for (const turns of this.#levels.values()) for (const [first] of turns.values()) return first;
    return undefined;
  }

  /** Takes a ticket out, and sends its run to the back. */
  serve(ticket: Ticket): void {
    this.remove(ticket);
    const turns = this.#turnsOf(ticket);
    const rest = turns.get(ticket.run_id);
    if (rest && turns.delete(ticket.run_id)) turns.set(ticket.run_id, rest);
  }

  remove(ticket: Ticket): void {
    const turns = this.#turnsOf(ticket);
    const tickets = turns.get(ticket.run_id);
    if (!tickets?.delete(ticket)) return;
    this.size--;
    if (tickets.size === 0) turns.delete(ticket.run_id);
  }

  #turnsOf({ priority }: Ticket): Turns {
    return this.#levels.get(priority) as Turns;
  }
}
