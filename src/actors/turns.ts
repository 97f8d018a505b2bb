import type { CallRecord } from "../plans/node-state.ts";
import type { Cancel, Context } from "../runtime/actor.ts";
import { waking } from "./call.ts";

/** Code that takes this long to make the call that ended next has taken another path, and is not waited for. */
const PATIENCE_MS = 1000;

type Records = ReadonlyMap<string, CallRecord>;

/** Gives a resumed attempt its answers in the order that they first came, so that a race has the same winner. */
export class Turns {
  readonly #ctx: Context;
  /** The recorded calls that have yet to be answered, the first to end first. */
  readonly #due: Set<string>;
  readonly #recorded = new Map<string, () => void>();
  /** Calls that have ended since the resume. They come after all the recorded ones. */
  #fresh: (() => void)[] = [];
  #timer: Cancel | undefined;
  #resting = false;

  constructor(ctx: Context, records: Records) {
    this.#ctx = ctx;
    const ended = [...records].filter(([key, { outcome }]) => outcome && isAskedAgain(records, key));
    this.#due = new Set(ended.sort(([, a], [, b]) => a.endSeq - b.endSeq).map(([key]) => key));
  }

  /** Holds an answer back until its turn. */
  inOrder<Value>(key: string, answer: Promise<Value>): Promise<Value> {
    return answer.finally(() => (this.#due.size > 0 || this.#resting ? this.#turnOf(key) : undefined));
  }

  #turnOf(key: string): Promise<void> {
    return new Promise((resolve) => {
      if (this.#due.has(key)) this.#recorded.set(key, resolve);
      else this.#fresh.push(resolve);
      if (!this.#resting) this.#advance();
    });
  }

  #advance(): void {
    this.#resting = false;
    const [next] = this.#due;
    const answer = next === undefined ? this.#fresh.shift() : this.#recorded.get(next);
    if (!answer) {
      if (next !== undefined) this.#timer ??= this.#ctx.after(PATIENCE_MS, () => this.#giveUp());
      return;
    }
    this.#timer?.();
    this.#timer = undefined;
    if (next !== undefined) {
      this.#due.delete(next);
      this.#recorded.delete(next);
    }
    answer();
    // What that answer sets off must come before the next answer.
    this.#resting = this.#recorded.size + this.#fresh.length > 0;
    if (this.#resting) this.#ctx.after(0, () => this.#advance());
  }

  #giveUp(): void {
    this.#timer = undefined;
    for (const key of this.#due) if (!this.#recorded.has(key)) this.#due.delete(key);
    this.#advance();
  }
}

/** A call is made again only if every call around it is: not within one that has ended or is in doubt. */
function isAskedAgain(records: Records, key: string): boolean {
  const segments = key.split("/");
  if (segments.at(-1) === "approval") return false;
  const parents = segments.slice(0, key === waking(segments.slice(0, -1).join("/")) ? -2 : -1);
  return parents.every((segment, at) => {
    if (segment.includes("@")) return true;
    const { use, outcome, decision } = records.get(parents.slice(0, at + 1).join("/")) ?? {};
    return use && !outcome && (use.effect !== "once" || decision?.approved);
  });
}
