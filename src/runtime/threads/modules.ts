import { pathToFileURL } from "node:url";
import { fieldOf, TroupeError } from "../../protocol/errors.ts";
import type { Source } from "../spec.ts";

let typeScriptReady: Promise<unknown> | undefined;

/** Deep enough for the list of tools in a default export that was compiled to CommonJS. */
const EXPORT_DEPTH = 4;

/** Imports a user's module, which may be TypeScript. Whatever lets the host read that does not reach a worker. */
export async function importModule(module: string): Promise<object> {
  const url = URL.canParse(module) ? new URL(module) : pathToFileURL(module);
  if (/\.[cm]?tsx?$/.test(url.pathname)) {
    await (typeScriptReady ??= Promise.all([import("tsx/cjs/api"), import("tsx/esm/api")]).then((loaders) => {
      for (const { register } of loaders) register();
    }));
  }
  return (await import(url.href)) as object;
}

/** The definitions with a `name` and a `method` that a module exports, alone or within lists and plain objects. */
export function definitionsIn<Found>(exported: object, method: keyof Found & string): Found[] {
  const found = new Set<unknown>();
  const search = (holder: object, depth: number) => {
    for (const value of Object.values(holder) as unknown[]) {
      if (typeof fieldOf(value, "name") === "string" && typeof fieldOf(value, method) === "function")
        found.add(value);
      else if (depth < EXPORT_DEPTH && isHolder(value)) search(value, depth + 1);
    }
  };
  search(exported, 1);
  return [...found] as Found[];
}

function isHolder(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return Array.isArray(value) || prototype === Object.prototype || prototype === null;
}

/** Finds the export that has the given `name` and `method`: an actor by its `setup`, a tool by its `run`. */
export async function loadExport<Found>(
  { module, name }: Source,
  method: keyof Found & string,
): Promise<Found> {
  const definitions = definitionsIn<Found>(await importModule(module), method);
  const found = definitions.filter(
    (definition) => fieldOf(definition, "name") === name && fieldOf(definition, "module") !== undefined,
  );
  if (found.length === 1) return found[0] as Found;
  const fault =
    found.length === 0
      ? `no definition named "${name}". Export it`
      : `several definitions named "${name}". Rename one`;
  throw new TroupeError("bad_module", `${module} exports ${fault}, so that another thread can load it.`);
}
