import type { ActorRef } from "../actor.ts";
import type { Cell } from "../cell.ts";
import { Track } from "./agenda.ts";

/** Whoever can send: an actor on one incarnation of its thread, or the scenario itself. */
export class Player {
  readonly name: string;
  readonly cell: Cell | undefined;
  readonly turns: Track;
  readonly replies: Track;

  constructor(name: string, cell?: Cell) {
    this.name = name;
    this.cell = cell;
    this.turns = new Track("turn", name, name, cell?.spec.ref.name);
    this.replies = new Track("reply", `${name}.reply`, name, cell?.spec.ref.name);
  }
}

/** Names actors by the order in which they are spawned, as in `client`, `client(2)`. Ids would shift with the schedule. */
export class Cast {
  readonly #players = new Map<number, Player>([[0, new Player("scenario")]]);
  readonly #names = new Map<number, string>();
  readonly #counts = new Map<string, number>([["scenario", 1]]);

  get all(): Player[] {
    return [...this.#players.values()];
  }

  nameOf({ id, name }: ActorRef): string {
    const known = this.#names.get(id);
    if (known) return known;
    const count = (this.#counts.get(name) ?? 0) + 1;
    // Quotes keep an odd name apart from a numbered one, and from the marks in a list of choices.
    const plain = /^\w[\w :/-]*$/.test(name) ? name : JSON.stringify(name);
    const unique = count === 1 ? plain : `${plain}(${count})`;
    this.#counts.set(name, count);
    this.#names.set(id, unique);
    return unique;
  }

  /** The name of the actor that a value refers to, if it is a reference. */
  nameIn(value: object): string | undefined {
    const { id, thread } = value as Partial<ActorRef>;
    return id === undefined || thread === undefined ? undefined : this.#names.get(id);
  }

  /** The scenario is 0. An actor is known from its first turn. */
  withId(id: number): Player {
    return this.#players.get(id) ?? (this.#players.get(0) as Player);
  }

  playing(cell: Cell): Player {
    const known = this.#players.get(cell.id);
    if (known?.cell === cell) return known;
    const player = new Player(this.nameOf(cell.spec.ref), cell);
    this.#players.set(cell.id, player);
    return player;
  }
}
