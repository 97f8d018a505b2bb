import { inspect } from "node:util";
import type { Cast } from "./cast.ts";

const [DEPTH, MOST_ITEMS] = [4, 20];

/** A payload on one line, with references as their actors' names and errors without their stacks. */
export function show(payload: unknown, cast: Cast): string {
  const word = (text: string) => ({ [inspect.custom]: () => text });
  const simplify = (value: unknown, depth: number): unknown => {
    if (typeof value !== "object" || value === null || depth > DEPTH) return value;
    if (value instanceof Error) return word(`${value.name}(${JSON.stringify(value.message)})`);
    const name = cast.nameIn(value);
    if (name) return word(name);
    if (Array.isArray(value))
      return value.map((item: unknown, at) => (at < MOST_ITEMS ? simplify(item, depth + 1) : item));
    if (Object.getPrototypeOf(value) !== Object.prototype) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, simplify(item, depth + 1)]));
  };
  return inspect(simplify(payload, 0), {
    depth: DEPTH,
    breakLength: Infinity,
    compact: true,
    maxStringLength: 200,
    maxArrayLength: MOST_ITEMS,
  }).replace(/\n\s*/g, " ");
}
