/** A livelock's report names who was busy in this many of its last steps. */
const RECENT = 200;

/** What one run did: the choices that would repeat it, and its steps in words. */
export class Trace {
  readonly keepsLines: boolean;
  readonly choices: string[] = [];
  /** The latest lines only, unless it `keepsLines`. */
  lines: string[] = [];
  /** How many lines there have been. */
  length = 0;
  #low = 0x811c9dc5;
  #high = 0x9e3779b9;

  constructor(keepsLines: boolean) {
    this.keepsLines = keepsLines;
  }

  get hash(): string {
    return [this.#high, this.#low].map((word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
  }

  /** The hash takes the `line`, so that it is the same whether or not anyone wants it `inFull`. */
  add(choice: string | undefined, line: string | undefined, inFull = line): void {
    if (choice !== undefined) this.choices.push(choice);
    this.#mix(line ?? choice ?? "");
    if (inFull === undefined) return;
    this.length++;
    if (this.lines.push(inFull) > 2 * RECENT && !this.keepsLines) this.lines = this.lines.slice(-RECENT);
  }

  describeLoop(steps: number): string {
    const repeated = new Set(
      this.lines.slice(-RECENT).map((line) => (line.startsWith("clock:") ? "timers" : line)),
    );
    return `Livelock: the scenario had not ended after ${steps} steps (maxSteps). The last were: ${[...repeated].slice(0, 8).join("; ")}.`;
  }

  #mix(text: string): void {
    let [low, high] = [this.#low, this.#high];
    for (let at = 0; at < text.length; at++) {
      low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
      high = Math.imul(high ^ low, 0x21f0aaad) ^ (high >>> 15);
    }
    [this.#low, this.#high] = [low ^ text.length, high];
  }
}
