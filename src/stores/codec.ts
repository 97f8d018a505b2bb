import { hash } from "node:crypto";
import { TroupeError } from "../protocol/errors.ts";
import type { Entry, EventType } from "../protocol/event.ts";
import type { Chunk } from "../protocol/store.ts";

// A long value is stored once for each run. Events name it by a mark and its number.
const TEXT = "\u0001";
const JSON_TEXT = "\u0002";
const LONG = 96;
const FEW = 12;
/** V8 hashes a longer string by its length alone. */
const HASHED_BY_V8 = 16_000;

type Fields = Record<string, unknown>;
type Row = [
  type: EventType,
  timestamp: number,
  parent: number,
  node: string | null,
  attempt: number,
  payload: Fields,
];

/** Numbers texts in the order that they are first seen. */
class TextTable {
  size = 0;
  /** Comparing with a few is quicker than hashing one, and most runs have no more. */
  readonly #first: string[] = [];
  #rest: Map<string, number> | undefined;

  numberOf(text: string): number {
    const early = this.#first.indexOf(text);
    if (early >= 0) return early;
    if (this.size < FEW) return (this.size = this.#first.push(text)) - 1;
    const key = keyOf(text);
    const number = (this.#rest ??= new Map<string, number>()).get(key) ?? this.size++;
    this.#rest.set(key, number);
    return number;
  }
}

/** Turns a run's events into chunks. */
export class Encoder {
  readonly #table = new TextTable();
  #fresh: string[] = [];

  /** Carries on after the chunks that are stored already. */
  constructor(chunks: readonly Chunk[]) {
    for (const { texts } of chunks) for (const text of texts) this.#table.numberOf(text);
  }

  encode(seq: number, entries: readonly Entry[]): Chunk {
    const rows = entries.map(({ type, timestamp, parent, node_id, attempt, payload }): Row => [
      type,
      timestamp,
      parent,
      node_id,
      attempt,
      this.#pack(payload),
    ]);
    const texts = this.#fresh;
    this.#fresh = [];
    return { seq, count: rows.length, events: JSON.stringify(rows), texts };
  }

  #pack(payload: object): Fields {
    let packed = payload as Fields;
    for (const name in packed) {
      const value = packed[name];
      const stored = name === "messages" ? mapStrings(value, this.#packText) : this.#packValue(value);
      if (stored !== value) packed = { ...packed, [name]: stored };
    }
    return packed;
  }

  #packValue(value: unknown): unknown {
    if (typeof value === "string") return this.#packText(value);
    if (typeof value !== "object" || value === null) return value;
    const json = JSON.stringify(value);
    return json.length < 2 * LONG ? value : JSON_TEXT + this.#numberOf(json);
  }

  readonly #packText = (text: string): string =>
    text.length < LONG && !isMarked(text) ? text : TEXT + this.#numberOf(text);

  #numberOf(text: string): number {
    const { size } = this.#table;
    const number = this.#table.numberOf(text);
    if (number === size) this.#fresh.push(text);
    return number;
  }
}

/** Turns a run's chunks, given in order from the first, back into events. */
export class Decoder {
  readonly #texts: string[] = [];
  #nextSeq = 1;

  /** A run with a hole in it would be resumed as if its lost calls had never been made, so it is refused. */
  decode(chunk: Chunk): Entry[] {
    try {
      if (chunk.seq !== this.#nextSeq) throw new Error("events are missing");
      const entries = this.#entriesOf(chunk);
      this.#nextSeq += entries.length;
      return entries;
    } catch (cause) {
      throw new TroupeError("store_failed", `The run's journal is damaged at event ${this.#nextSeq}.`, {
        cause,
      });
    }
  }

  #entriesOf({ events, texts }: Chunk): Entry[] {
    for (const text of texts) this.#texts.push(text);
    return (JSON.parse(events) as Row[]).map(([type, timestamp, parent, node_id, attempt, payload]) => {
      for (const name in payload) {
        const value = payload[name];
        if (name === "messages" || typeof value === "string") payload[name] = mapStrings(value, this.#unpack);
      }
      return { type, timestamp, parent, node_id, attempt, payload } as Entry;
    });
  }

  readonly #unpack = (stored: string): unknown => {
    if (!isMarked(stored)) return stored;
    const text = this.#texts[Number(stored.slice(1))] as string;
    return stored[0] === TEXT ? text : JSON.parse(text);
  };
}

export function decodeAll(chunks: readonly Chunk[]): Entry[] {
  const decoder = new Decoder();
  return chunks.flatMap((chunk) => decoder.decode(chunk));
}

function isMarked(text: string): boolean {
  return text[0] === TEXT || text[0] === JSON_TEXT;
}

function keyOf(text: string): string {
  return text.length <= HASHED_BY_V8 ? text : hash("sha256", Buffer.from(text, "utf16le"), "base64");
}

function mapStrings(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, mapStrings(field, change)]));
}
