import { TroupeError } from "../protocol/errors.ts";
import type { Json, JsonObject } from "../protocol/json.ts";
import { LIMITS } from "../protocol/limits.ts";
import { formatCount, formatPath, quote } from "./wording.ts";

/**
 * A fresh copy of `value`, equal to what the journal would give back later. What JSON would lose or mangle is
 * refused, with the `path` to it among the error's fields. An escape counts as one character of `maxLength`.
 */
export function toJson(value: unknown, what: string, maxLength: number = LIMITS.valueLength): Json {
  if (typeof value === "string" && value.length + 2 <= maxLength) return value;
  const copier = new Copier(what, maxLength);
  return copier.copy(unwrap(value));
}

export function isJsonObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `Array.isArray` does not narrow to a readonly array. */
export const isJsonArray = Array.isArray as (value: Json | undefined) => value is readonly Json[];

function unwrap(value: unknown): unknown {
  // A Buffer has a toJSON, but what it gives never comes back as a Buffer.
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  const wrapper = value as { toJSON?: () => unknown };
  return typeof wrapper.toJSON === "function" ? wrapper.toJSON() : value;
}

class Copier {
  readonly #what: string;
  readonly #maxLength: number;
  readonly #parents: object[] = [];
  readonly #path: (string | number)[] = [];
  #length = 0;

  constructor(what: string, maxLength: number) {
    this.#what = what;
    this.#maxLength = maxLength;
  }

  copy(value: unknown): Json {
    if (typeof value === "string") {
      this.#spend(value.length + 2);
      return value;
    }
    if (typeof value === "object" && value !== null) return this.#copyContainer(value);
    const scalar = value ?? null;
    if (typeof scalar === "number" && !Number.isFinite(scalar)) throw this.#notJson(String(scalar));
    if (scalar !== null && typeof scalar !== "number" && typeof scalar !== "boolean") {
      throw this.#notJson(`a ${typeof scalar}`);
    }
    this.#spend(String(scalar).length);
    return scalar === 0 ? 0 : scalar; // -0 === 0
  }

  #copyContainer(value: object): Json {
    if (this.#parents.includes(value)) throw this.#notJson("a circular reference");
    if (this.#parents.push(value) > LIMITS.nesting) {
      throw this.#tooLarge(`is nested deeper than the limit of ${LIMITS.nesting} levels`);
    }
    const copy = Array.isArray(value) ? this.#copyArray(value) : this.#copyObject(value);
    this.#parents.pop();
    return copy;
  }

  #copyArray(items: readonly unknown[]): Json {
    this.#spend(Math.max(items.length + 1, 2));
    const copy: Json[] = [];
    for (let at = 0; at < items.length; at++) copy.push(this.#copyChild(at, unwrap(items[at])));
    return copy;
  }

  #copyObject(source: object): Json {
    if (Object.getPrototypeOf(source) !== Object.prototype) {
      // A Map, an Error, a Promise and their like keep their contents out of JSON's sight.
      const tag = Object.prototype.toString.call(source).slice("[object ".length, -1);
      if (tag !== "Object") throw this.#notJson(`${/^[AEIO]/.test(tag) ? "an" : "a"} ${tag}`);
      // So does a zod schema, whose checks would all come out as {}.
      if ("_zod" in source) throw this.#notJson("a zod schema");
    }
    const copy: Record<string, Json> = {};
    let empty = true;
    for (const key of Object.keys(source)) {
      const field = unwrap((source as Record<string, unknown>)[key]);
      if (field === undefined) continue;
      empty = false;
      this.#spend(key.length + 4);
      const value = this.#copyChild(key, field);
      if (key !== "__proto__") copy[key] = value;
      else Object.defineProperty(copy, key, { value, enumerable: true, writable: true, configurable: true });
    }
    this.#spend(empty ? 2 : 1);
    return copy;
  }

  #copyChild(key: string | number, value: unknown): Json {
    this.#path.push(key);
    const copy = this.copy(value);
    this.#path.pop();
    return copy;
  }

  #spend(characters: number): void {
    this.#length += characters;
    if (this.#length > this.#maxLength) {
      throw this.#tooLarge(`is longer than the limit of ${formatCount(this.#maxLength)} characters as JSON`);
    }
  }

  #tooLarge(fault: string): TroupeError {
    return new TroupeError("too_large", `${this.#what} ${fault}.`, { path: this.#path });
  }

  #notJson(found: string): TroupeError {
    const fault = this.#path.length > 0 ? `has ${found} at ${quote(formatPath(this.#path))}` : `is ${found}`;
    const mend = "Use plain objects, lists, text, finite numbers, booleans and null";
    return new TroupeError("not_json", `${this.#what} ${fault}, which JSON cannot hold. ${mend}.`, {
      path: this.#path,
    });
  }
}
