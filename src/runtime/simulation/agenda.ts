import { Queue } from "../queue.ts";

/** One thing that is ready to happen. */
export interface Move {
  /** A line for the schedule that users read, or undefined for the runtime's own housekeeping. */
  describe(withPayload: boolean): string | undefined;
  make(): void;
}

/** Moves that keep their order: an actor's turns, the replies to it, the frames on a link, a thread's alarms. */
export class Track {
  /** The same in every run of a scenario, so that a schedule can name it. */
  readonly key: string;
  readonly kind: "turn" | "reply" | "link" | "alarm";
  /** Shared by the tracks of one actor. */
  readonly owner: string;
  /** Shared by the tracks of all actors that were spawned under one name. */
  readonly family: string;
  readonly moves = new Queue<Move>();
  closed = false;

  constructor(kind: Track["kind"], key: string, owner = key, family = owner) {
    this.kind = kind;
    this.key = key;
    this.owner = owner;
    this.family = family;
  }
}

/** Everything that could happen next. */
export class Agenda {
  /** The tracks that have a move, the longest waiting first. */
  readonly ready: Track[] = [];

  offer(track: Track, move: Move): void {
    if (track.closed) return;
    track.moves.push(move);
    if (track.moves.size === 1) this.ready.push(track);
  }

  take(choice: number): Move {
    const [track] = this.ready.splice(choice, 1) as [Track];
    const move = track.moves.shift() as Move;
    if (track.moves.size > 0) this.ready.push(track);
    return move;
  }

  /** Its moves stay in it, but are no longer on offer. */
  close(track: Track): void {
    track.closed = true;
    const at = this.ready.indexOf(track);
    if (at >= 0) this.ready.splice(at, 1);
  }
}
