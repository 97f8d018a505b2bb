import { Queue } from "../runtime/queue.ts";

interface Turn {
  readonly id: string;
  readonly begin: () => void;
}

/** For each entry, the call that has it and those that wait for it. A call's id starts with its node's and a slash. */
export class Leases {
  readonly #lines = new Map<string, Queue<Turn>>();
  /** Every call that holds or waits, by its node, so that an agent's end finds its own at once. */
  readonly #open = new Map<string, Map<Turn, string>>();

  isOpenTo(entry: string, id: string): boolean {
    return (this.#lines.get(entry)?.peek()?.id ?? id) === id;
  }

  take(entry: string, id: string): Promise<void> {
    return new Promise((begin) => {
      const line = this.#lines.get(entry) ?? new Queue<Turn>();
      const turn = { id, begin };
      this.#lines.set(entry, line);
      this.#open.set(nodeOf(id), (this.#open.get(nodeOf(id)) ?? new Map<Turn, string>()).set(turn, entry));
      line.push(turn);
      if (line.size === 1) begin();
    });
  }

  end(entry: string, id: string): void {
    const turn = this.#lines.get(entry)?.peek();
    if (turn?.id === id) this.#drop(turn, entry);
  }

  endAll(prefix: string): void {
    const ending = [...(this.#open.get(nodeOf(prefix)) ?? [])].filter(([{ id }]) => id.startsWith(prefix));
    // Last first, so that none of them is given the entry on the way out.
    for (const [turn, entry] of ending.reverse()) this.#drop(turn, entry);
  }

  #drop(turn: Turn, entry: string): void {
    const own = this.#open.get(nodeOf(turn.id));
    if (own?.delete(turn) && own.size === 0) this.#open.delete(nodeOf(turn.id));
    const line = this.#lines.get(entry) as Queue<Turn>;
    if (line.peek() !== turn) return;
    for (let first = line.peek(); first && !this.#open.get(nodeOf(first.id))?.has(first); first = line.peek())
      line.shift();
    if (line.size === 0) this.#lines.delete(entry);
    else line.peek()?.begin();
  }
}

function nodeOf(id: string): string {
  return id.slice(0, id.indexOf("/"));
}
