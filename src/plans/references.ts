import { TroupeError } from "../protocol/errors.ts";
import type { Json, JsonObject } from "../protocol/json.ts";
import { RUN_INPUT, type Reference } from "../protocol/plan.ts";
import { isJsonArray, isJsonObject } from "./json-value.ts";
import { describeValue, quote, quoteAll, type Path } from "./wording.ts";

/** Anything with a `$from` is meant as a reference. The checker makes sure that it is well formed. */
function isReference(value: Json): value is JsonObject & Reference {
  return isJsonObject(value) && Object.hasOwn(value, "$from");
}

/** A copy of `args` with each reference replaced. What is put in is data, and is not searched in turn. */
export function resolveReferences(args: Json, valueOf: (from: string) => Json): Json {
  if (typeof args !== "object" || args === null) return args;
  if (isJsonArray(args)) return args.map((item) => resolveReferences(item, valueOf));
  if (isReference(args)) return follow(args, valueOf(args.$from));
  return Object.fromEntries(
    Object.entries(args).map(([key, value]) => [key, resolveReferences(value, valueOf)]),
  );
}

interface Listed {
  readonly written: JsonObject;
  readonly at: Path;
}

/** Each reference in `args` as it was written, and where it is. */
export function* listReferences(args: Json, at: Path = []): Generator<Listed, void, void> {
  if (typeof args !== "object" || args === null) return;
  if (isReference(args)) return yield { written: args, at };
  for (const [key, value] of isJsonArray(args) ? args.entries() : Object.entries(args)) {
    if (typeof value === "object") yield* listReferences(value, [...at, key]);
  }
}

function follow({ $from, path }: Reference, root: Json): Json {
  if (!path) return root;
  const keys = path.split(".");
  let value = root;
  for (const [depth, key] of keys.entries()) {
    // A skipped node's output is null, and so is every part of it.
    if (value === null) return null;
    const child = childOf(value, key);
    if (child === undefined) {
      const source = $from === RUN_INPUT ? "The run's input" : `The output of ${quote($from)}`;
      const parent = depth === 0 ? "it" : quote(keys.slice(0, depth).join("."));
      throw new TroupeError(
        "bad_reference",
        `${source} has no ${quote(path)}: ${parent} ${contents(value)}.`,
      );
    }
    value = child;
  }
  return value;
}

function childOf(value: Json, key: string): Json | undefined {
  if (isJsonArray(value)) return /^\d+$/.test(key) ? value[Number(key)] : undefined;
  return isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

function contents(value: Json): string {
  if (isJsonArray(value)) return `is a list of ${value.length}`;
  if (!isJsonObject(value)) return `is ${describeValue(value)}`;
  return `has ${quoteAll(Object.keys(value)) || "no fields"}`;
}
