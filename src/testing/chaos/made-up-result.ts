import { madeUpText, madeUpValue, seedOf } from "../../models/made-up-value.ts";
import { actorOf } from "../../plans/casting.ts";
import { isJsonArray, isJsonObject } from "../../plans/json-value.ts";
import { listReferences } from "../../plans/references.ts";
import type { Path } from "../../plans/wording.ts";
import { fieldOf } from "../../protocol/errors.ts";
import type { Json, JsonSchema } from "../../protocol/json.ts";
import type { Plan } from "../../protocol/plan.ts";
import type { Listing } from "../../protocol/tool.ts";

/** A part of a node's output that a `$from` reads, with the schema of the argument that it becomes. */
interface Reading {
  readonly keys: readonly string[];
  readonly schema: JsonSchema | undefined;
}

/** All that a plan says of one node's output. */
export interface Shape {
  readonly schema: JsonSchema | undefined;
  readonly readings: readonly Reading[];
}

export function shapesOf({ nodes }: Plan, listings: Readonly<Record<string, Listing>>): Map<string, Shape> {
  const shapes = new Map(
    nodes.map(({ node_id, output_schema }) => [
      node_id,
      { schema: output_schema, readings: [] as Reading[] },
    ]),
  );
  for (const node of nodes) {
    if ("agent_role" in node) continue;
    for (const { written, at } of listReferences(node.args ?? null)) {
      const { $from, path } = written as { $from: string; path?: string };
      const schema = schemaAt((listings[actorOf(node)] as Listing).parameters, at);
      shapes.get($from)?.readings.push({ keys: path ? path.split(".") : [], schema });
    }
  }
  // A reader of the whole goes first, so that readers of its parts add to what it needs.
  for (const { readings } of shapes.values()) readings.sort((a, b) => a.keys.length - b.keys.length);
  return shapes;
}

export function madeUpResult({ schema, readings }: Shape, seed: number): Json {
  let result = schema && madeUpValue(schema, seed);
  for (const reading of readings.filter(({ schema }) => schema))
    result = including(
      result,
      reading.keys,
      madeUpValue(reading.schema as JsonSchema, seedOf([seed, reading])),
    );
  // Any value serves a reader with no schema, so these take what is left, the deepest first.
  for (const { keys } of readings.filter(({ schema }) => !schema).reverse())
    result = including(result, keys, madeUpText(seedOf([seed, keys])));
  return result === undefined ? madeUpText(seed) : result;
}

/** Puts `part` at a path, unless something is there already. */
function including(whole: Json | undefined, [key, ...rest]: readonly string[], part: Json): Json {
  if (key === undefined) return whole === undefined ? part : whole;
  const isIndex = /^\d+$/.test(key);
  const parent = whole === undefined ? (isIndex ? [] : {}) : whole;
  if (isJsonObject(parent)) return { ...parent, [key]: including(parent[key], rest, part) };
  if (!isJsonArray(parent) || !isIndex) return parent;
  const item = including(parent[Number(key)] ?? parent[0], rest, part);
  const length = Math.max(parent.length, Number(key) + 1);
  return Array.from({ length }, (_, at) => (at === Number(key) ? item : (parent[at] ?? item)));
}

function schemaAt(root: JsonSchema, at: Path): JsonSchema | undefined {
  const found = at.reduce<unknown>(
    (schema, key) =>
      typeof key === "number"
        ? fieldOf(schema, "items")
        : fieldOf(fieldOf(schema, "properties"), String(key)),
    root,
  ) as Json | undefined;
  if (!isJsonObject(found)) return undefined;
  return root.$defs ? { ...found, $defs: root.$defs } : found;
}
