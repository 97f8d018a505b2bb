import { InputError, TroupeError } from "../protocol/errors.ts";

/** Structured cloning strips an error of its name and fields, so they travel beside it. */
export type ErrorNotes = [error: Error, fields: Fields][];

type Fields = Record<string, unknown>;

/** Data this shallow is copied with no look for cycles. */
const SHALLOW = 32;
/** Nor is data with this few objects. Any more may be a few that are reached by countless paths. */
const FEW = 2048;
/** Well short of the depth at which `postMessage` would fail a whole batch. */
const MAX_DEPTH = 500;
const TANGLED = Symbol("tangled");
const ERROR_CLASSES = [TroupeError, InputError, TypeError, RangeError, SyntaxError, ReferenceError, URIError];

let visits = 0;
const knownFrozen = new WeakMap<object, number>();

/** A copy that shares nothing mutable with the original. Throws for what could not cross a thread. */
export function copy<Value>(value: Value, notes?: ErrorNotes): Value {
  return isAtom(value) ? value : copyObject(value, notes);
}

function copyObject<Value>(value: Value, notes: ErrorNotes | undefined): Value {
  if (value instanceof Uncopied) return value.value as Value;
  visits = 0;
  try {
    return walk(value, 0, notes, undefined) as Value;
  } catch (error) {
    if (error !== TANGLED) throw error;
    return walk(value, 0, notes, new Map()) as Value;
  }
}

class Uncopied {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }
}

/** Sends a payload, argument or reply as it is. Only for plain data that nobody, at either end, will ever change. */
export function uncopied<Value>(value: Value): Value {
  return new Uncopied(value) as Value;
}

/** Anything can be thrown, and a failure must get through whatever it is. */
export function copyThrown(thrown: unknown, notes?: ErrorNotes): unknown {
  try {
    return copy(thrown, notes);
  } catch (error) {
    return copy(error, notes);
  }
}

export function reviveErrors(notes: ErrorNotes): void {
  for (const [error, fields] of notes) dress(error, fields);
}

/** Marks data to pass by reference within a thread. */
export function freeze<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  // Bytes cannot be frozen, so whatever holds them is still copied.
  if (ArrayBuffer.isView(value)) return value;
  for (const child of Object.values(Object.freeze(value))) freeze(child);
  return value;
}

function isAtom(value: unknown): boolean {
  return typeof value === "object"
    ? value === null
    : typeof value !== "function" && typeof value !== "symbol";
}

function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

type Seen = Map<unknown, unknown> | undefined;

function walk(value: unknown, depth: number, notes: ErrorNotes | undefined, seen: Seen): unknown {
  if (typeof value !== "object") throw notSendable(`a ${typeof value}`);
  if (seen?.has(value)) return seen.get(value);
  if (!seen && (depth > SHALLOW || ++visits > FEW)) throw TANGLED;
  if (depth > MAX_DEPTH) throw notSendable(`data nested more than ${MAX_DEPTH} levels deep`);
  const source = value as Fields;
  if (Object.isFrozen(source) && depth + frozenHeight(source, 0) <= MAX_DEPTH) return source;

  if (Array.isArray(source)) {
    const items: unknown[] = source.slice();
    seen?.set(source, items);
    for (let index = 0; index < items.length; index++) {
      if (!isAtom(items[index])) items[index] = walk(items[index], depth + 1, notes, seen);
    }
    return items;
  }
  if (!isPlain(source)) return walkInstance(source, depth, notes, seen);
  const fields = { ...source };
  seen?.set(source, fields);
  for (const key in fields) {
    const field = fields[key];
    if (!isAtom(field)) fields[key] = walk(field, depth + 1, notes, seen);
  }
  return fields;
}

function walkInstance(source: object, depth: number, notes: ErrorNotes | undefined, seen: Seen): unknown {
  const inner = (item: unknown) => (isAtom(item) ? item : walk(item, depth + 1, notes, seen));
  const remember = <Made>(made: Made) => (seen?.set(source, made), made);
  if (source instanceof Error) {
    const error = remember(new Error(source.message));
    error.stack = source.stack;
    const fields = errorFields(source, inner);
    notes?.push([error, fields]);
    return dress(error, fields);
  }
  if (source instanceof Map) {
    const map = remember(new Map<unknown, unknown>());
    for (const [key, item] of source) map.set(inner(key), inner(item));
    return map;
  }
  if (source instanceof Set) {
    const set = remember(new Set<unknown>());
    for (const item of source) set.add(inner(item));
    return set;
  }
  const cloneable = [Date, RegExp, ArrayBuffer, SharedArrayBuffer].some((kind) => source instanceof kind);
  if (cloneable || ArrayBuffer.isView(source)) return structuredClone(source);
  throw notSendable(`an instance of ${source.constructor.name}`);
}

function errorFields(error: Error, inner: (item: unknown) => unknown): Fields {
  const fields: Fields = {};
  for (const key of new Set(["name", "code", "cause", "errors", ...Object.keys(error)])) {
    try {
      if (key in error) fields[key] = inner(Reflect.get(error, key));
    } catch (fault) {
      // A socket or a callback among the fields must not hide the error itself.
      if (fault === TANGLED) throw fault;
    }
  }
  return fields;
}

function dress(error: Error, fields: Fields): Error {
  const kind = ERROR_CLASSES.find(({ name }) => name === fields.name);
  if (kind) Object.setPrototypeOf(error, kind.prototype);
  return Object.assign(error, fields);
}

/** How many levels a deeply frozen tree has, or Infinity if any part of it could change. */
function frozenHeight(value: object, depth: number): number {
  const known = knownFrozen.get(value);
  if (known) return known;
  if (depth > SHALLOW || !Object.isFrozen(value) || !(Array.isArray(value) || isPlain(value)))
    return Infinity;
  const children: unknown[] = Object.values(value);
  let below = 0;
  for (const child of children) {
    if (isAtom(child)) continue;
    below = Math.max(below, typeof child === "object" ? frozenHeight(child as object, depth + 1) : Infinity);
    if (below === Infinity) return below;
  }
  // Remembering a small tree costs more than walking it again.
  if (children.length > 8 || below > 1) knownFrozen.set(value, below + 1);
  return below + 1;
}

function notSendable(what: string): TroupeError {
  return new TroupeError("not_sendable", `A message must be plain data, but this one holds ${what}.`);
}
