import { applyPatches, enablePatches, freeze, type Patch } from "immer";
import type { Change, Write } from "../protocol/board.ts";
import { messageOf, TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import { type Graph, Lineage } from "./graph.ts";
import { isJsonArray, isJsonObject } from "./json-value.ts";
import { describeValue, quote } from "./wording.ts";

enablePatches();

/** Whether a reader has seen a write, given with its place in its entry's history. */
export type Sight = (write: Write, version: number) => boolean;

export const SEES_ALL: Sight = () => true;

class History {
  readonly writes: Write[] = [];
  /** The versions of the writes that do not commute, from the last one that replaced the whole value. */
  rigid: number[] = [];
  /** What the commuting writes since then have treated the value as. */
  shape: Shape | undefined;
  /** The latest read that saw every write, for its reader's descendants to carry on from. */
  known: View | undefined;
}

interface View {
  readonly node_id: string;
  readonly version: number;
  readonly value: Json | undefined;
  /** Of the last writer in plan order. */
  readonly rank: number;
}

type Shape = "number" | "list";

/**
 * The blackboard's entries, each as the list of its writes. A value is the fold of the writes that its reader
 * sees, in plan order, so it does not depend on which of two parallel nodes came first.
 */
export class Ledger {
  readonly #graph: Graph;
  readonly #entries = new Map<string, History>();

  constructor(graph: Graph, writes: readonly Write[]) {
    this.#graph = graph;
    for (const write of writes) this.add(write);
  }

  /** What a node sees by default: its own writes and its ancestors'. */
  sightOf(nodeId: string): (other: { node_id: string }) => boolean {
    const lineage = new Lineage(this.#graph, this.#rank(nodeId));
    return ({ node_id }) => node_id === nodeId || lineage.has(this.#rank(node_id));
  }

  version(entry: string): number {
    return this.#entries.get(entry)?.writes.length ?? 0;
  }

  /** An immutable snapshot. */
  read(entry: string, sees: Sight): Json | undefined {
    const writes = this.#entries.get(entry)?.writes ?? [];
    const base = writes.findLastIndex((write, version) => replacesAll(write.change) && sees(write, version));
    const later = this.#inPlanOrder(writes.slice(base + 1).filter((write, at) => sees(write, base + 1 + at)));
    return fold([...writes.slice(Math.max(base, 0), base + 1), ...later].map(({ change }) => change));
  }

  /** What a node sees by default. Down a chain, each read costs only the writes since the one before. */
  readAs(nodeId: string, entry: string): Json | undefined {
    const history = this.#entries.get(entry);
    if (!history) return undefined;
    const sees = this.sightOf(nodeId);
    const known = history.known && sees(history.known) ? history.known : undefined;
    const since = history.writes.slice(known?.version ?? 0);
    const seen = since.filter(sees);
    const follows =
      known && seen.every(({ node_id, change }) => this.#rank(node_id) > known.rank && !replacesAll(change));
    const value = follows
      ? fold(
          this.#inPlanOrder(seen).map(({ change }) => change),
          known.value,
        )
      : this.read(entry, sees);
    if (seen.length === since.length) {
      const rank = seen.reduce((last, { node_id }) => Math.max(last, this.#rank(node_id)), known?.rank ?? -1);
      history.known = { node_id: nodeId, version: history.writes.length, value, rank };
    }
    return value;
  }

  readAll(): Record<string, Json> {
    return Object.fromEntries(
      [...this.#entries.keys()].sort().map((entry) => [entry, this.read(entry, SEES_ALL) ?? null]),
    );
  }

  /** Throws if a write cannot be merged. Otherwise says whether its effect depends on its timing. */
  judge(write: Write, sees: Sight): { orderDependent: boolean } {
    const history = this.#entries.get(write.entry) ?? new History();
    const { change } = write;
    const shape = shapeFor(change);
    let orderDependent = false;
    for (const version of shape ? history.rigid : versionsSinceReplaced(history)) {
      const other = history.writes[version] as Write;
      if (sees(other, version)) continue;
      if (change.op === "update") return { orderDependent: true };
      if (shape && other.change.op === "update") orderDependent = true;
      else if (!areDisjoint(change, other.change)) throw conflict(write, other);
    }
    if (shape && shape !== history.shape) this.#checkShape(write, shape);
    if (change.op === "patch") this.#checkPatches(write, change.patches);
    return { orderDependent };
  }

  add(write: Write): void {
    const history = this.#entries.get(write.entry) ?? new History();
    this.#entries.set(write.entry, history);
    history.shape = shapeFor(write.change);
    if (replacesAll(write.change)) history.rigid = [];
    if (!history.shape) history.rigid.push(history.writes.length);
    history.writes.push(write);
  }

  /** A patch rests on all that its node had written by then, in any scope, so within a node nothing passes one. */
  #inPlanOrder(writes: readonly Write[]): Write[] {
    let era = 0;
    return writes
      .map((write) => ({
        write,
        rank: this.#rank(write.node_id),
        era: write.change.op === "patch" ? (era += 2) - 1 : era,
      }))
      .sort(
        (a, b) =>
          a.rank - b.rank ||
          a.era - b.era ||
          a.write.attempt - b.write.attempt ||
          compareOrders(a.write.order, b.write.order),
      )
      .map(({ write }) => write);
  }

  /** One patch that cannot be applied would make the entry, and so the run's result, unreadable for good. */
  #checkPatches({ entry }: Write, patches: readonly Patch[]): void {
    try {
      patched(this.read(entry, SEES_ALL), patches);
    } catch (error) {
      throw new TroupeError(
        "board_conflict",
        `Cannot edit the entry ${quote(entry)}: ${messageOf(error)}. Use update on it.`,
      );
    }
  }

  #checkShape({ entry, change }: Write, shape: Shape): void {
    const value = this.read(entry, SEES_ALL) ?? null;
    if (value === null || (shape === "number" ? typeof value === "number" : isJsonArray(value))) return;
    throw new TroupeError(
      "board_conflict",
      `Cannot ${change.op} the entry ${quote(entry)}: it holds ${describeValue(value)}, not a ${shape}.`,
    );
  }

  #rank(nodeId: string): number {
    return this.#graph.index.get(nodeId) as number;
  }
}

function replacesAll({ op }: Change): boolean {
  return op === "set" || op === "update";
}

function shapeFor({ op }: Change): Shape | undefined {
  return op === "increment" ? "number" : op === "append" || op === "union" ? "list" : undefined;
}

/** Whoever replaced the whole value had seen all that came before. */
function* versionsSinceReplaced({ writes }: History): Generator<number> {
  for (let version = writes.length - 1; version >= 0; version--) {
    yield version;
    if (replacesAll((writes[version] as Write).change)) return;
  }
}

function areDisjoint(a: Change, b: Change): boolean {
  return (
    a.op === "patch" &&
    b.op === "patch" &&
    !a.patches.some((own) => b.patches.some((other) => overlap(own, other)))
  );
}

/** Places in a list shift, so two patches within one list always overlap. */
function overlap(a: Patch, b: Patch): boolean {
  const parting = a.path.findIndex((key, depth) => key !== b.path[depth]);
  return parting < 0 || parting >= b.path.length || typeof a.path[parting] === "number";
}

function conflict(write: Write, other: Write): TroupeError {
  return new TroupeError(
    "board_conflict",
    `Node ${quote(write.node_id)} cannot ${write.change.op} the entry ${quote(write.entry)}: node ${quote(other.node_id)} changed it in parallel. ` +
      "Make one depend on the other, or use update, increment, append or union.",
  );
}

/** Which of two calls comes first in their program. */
export function compareOrders(a: readonly number[], b: readonly number[]): number {
  const at = a.findIndex((position, depth) => position !== b[depth]);
  return at < 0 ? a.length - b.length : (a[at] as number) - (b[at] ?? -1);
}

function fold(changes: readonly Change[], start?: Json): Json | undefined {
  let value = start;
  // A run of appends and unions grows one private list, so that many cost no more than their items.
  let list: List | undefined;
  for (const change of changes) {
    if ("items" in change) {
      list ??= new List(isJsonArray(value) ? value : []);
      value = list.add(change.items, change.op === "union");
      continue;
    }
    list = undefined;
    if (change.op === "increment") value = (typeof value === "number" ? value : 0) + change.by;
    else if (change.op === "patch") value = patched(value, change.patches);
    else value = change.value;
  }
  return freeze(value, true);
}

function patched(value: Json | undefined, patches: readonly Patch[]): Json {
  return applyPatches((value ?? {}) as object, patches) as Json;
}

class List {
  readonly #items: Json[];
  readonly #known = new Set<string>();
  #indexed = 0;

  constructor(items: readonly Json[]) {
    this.#items = [...items];
  }

  add(items: readonly Json[], onlyNew: boolean): Json[] {
    for (const item of items) if (!onlyNew || !this.#holds(item)) this.#items.push(item);
    return this.#items;
  }

  #holds(item: Json): boolean {
    while (this.#indexed < this.#items.length)
      this.#known.add(canonical(this.#items[this.#indexed++] as Json));
    return this.#known.has(canonical(item));
  }
}

/** The same text for equal values, whatever the order of their fields. */
function canonical(value: Json): string {
  const sorted = (_: string, part: Json) =>
    isJsonObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part;
  return JSON.stringify(value, sorted);
}
