import { pathToFileURL } from "node:url";
import { fieldOf, TroupeError } from "../../protocol/errors.ts";
import type { Source } from "../spec.ts";

let typeScriptReady: Promise<unknown> | undefined;

/** Imports a user's module on a worker, where whatever lets the host read TypeScript does not reach. */
async function importModule(module: string): Promise<object> {
  const url = URL.canParse(module) ? new URL(module) : pathToFileURL(module);
  if (/\.[cm]?tsx?$/.test(url.pathname)) {
    await (typeScriptReady ??= Promise.all([import("tsx/cjs/api"), import("tsx/esm/api")]).then((loaders) => {
      for (const { register } of loaders) register();
    }));
  }
  return (await import(url.href)) as object;
}

/** Finds the export that has the given `name` and `method`: an actor by its `setup`, a tool by its `run`. */
export async function loadExport<Found>(
  { module, name }: Source,
  method: keyof Found & string,
): Promise<Found> {
  const exported: unknown[] = Object.values(await importModule(module));
  // One level down too: a list of definitions, or the `module.exports` of CommonJS.
  const nested = exported.flatMap((value): unknown[] =>
    typeof value === "object" && value ? Object.values(value) : [],
  );
  const matches = (value: unknown) =>
    fieldOf(value, "name") === name &&
    fieldOf(value, "module") !== undefined &&
    typeof fieldOf(value, method) === "function";
  const found = new Set([...exported, ...nested].filter(matches));
  if (found.size === 1) return [...found][0] as Found;
  const fault =
    found.size === 0
      ? `no definition named "${name}". Export it`
      : `several definitions named "${name}". Rename one`;
  throw new TroupeError("bad_module", `${module} exports ${fault}, so that another thread can load it.`);
}
