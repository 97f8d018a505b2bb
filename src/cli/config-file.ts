import { existsSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import { readDocument, readText } from "../engine/load-plan.ts";
import { type Config, optionsSchema } from "../engine/options.ts";
import { parseInput } from "../plans/problems.ts";
import { quote } from "../plans/wording.ts";
import { fieldOf, InputError, messageOf } from "../protocol/errors.ts";
import type { Pattern } from "../protocol/tool.ts";
import { definitionsIn, importModule } from "../runtime/threads/modules.ts";

const CODE = [".ts", ".mts", ".js", ".mjs", ".cjs"];
const DATA = [".json", ".yaml", ".yml"];

/** The config files in the working folder. */
export function configFilesHere(): string[] {
  return [...CODE, ...DATA]
    .map((extension) => `troupe.config${extension}`)
    .filter((file) => existsSync(file));
}

export function findConfigFile(): string | undefined {
  const files = configFilesHere();
  if (files.length <= 1) return files[0];
  throw new InputError(files.join(" and "), [
    "a folder can have only one config file. Remove the others, or choose one with --config.",
  ]);
}

/** Reads and checks a config file. Its paths are relative to the file, wherever the command is run. */
export async function readConfigFile(file: string): Promise<Config> {
  const written = CODE.includes(extname(file)) ? await importConfig(file) : await readDocument(file);
  const config = await withModulesLoaded(written ?? {}, file);
  // Before any flag is applied, so that the faults named are the file's own.
  const { store } = parseInput(optionsSchema, config, file, "the configuration");
  return {
    ...(config as Config),
    store: store && store !== "memory" ? resolve(dirname(file), store) : store,
  };
}

async function importConfig(file: string): Promise<unknown> {
  const exported = fieldOf(await importFile(file), "default");
  // TypeScript outside an ES module package is compiled to CommonJS, which wraps it once more.
  const config = fieldOf(exported, "__esModule") ? fieldOf(exported, "default") : exported;
  if (config !== undefined) return config;
  throw new InputError(file, ['it has no default export. End it with "export default { … }".']);
}

async function importFile(file: string): Promise<object> {
  // Refuses a missing or misencoded file in the same words as a plan.
  await readText(file);
  return importModule(resolve(file)).catch((error: unknown) => {
    throw new InputError(file, [`it could not be loaded: ${messageOf(error)}`]);
  });
}

/** Replaces each path in `tools` and `patterns` with the definitions that its module exports. */
async function withModulesLoaded(config: unknown, file: string): Promise<unknown> {
  let loaded = config;
  for (const field of ["tools", "patterns"]) {
    const entries = fieldOf(config, field);
    if (!Array.isArray(entries)) continue;
    const lists = entries.map(async (entry: unknown) =>
      typeof entry === "string" ? definitionsAt(entry, field, file) : [entry],
    );
    loaded = { ...(loaded as object), [field]: (await Promise.all(lists)).flat() };
  }
  return loaded;
}

async function definitionsAt(path: string, field: string, file: string): Promise<Pattern[]> {
  const refuse = (why: string) => new InputError(file, [`${quote(field)} lists ${quote(path)}, but ${why}`]);
  const exported = await importFile(resolve(dirname(file), path)).catch((error: InputError) => {
    throw refuse(error.problems.join(" "));
  });
  const definitions = definitionsIn<Pattern>(exported, "run");
  if (definitions.length > 0) return definitions;
  throw refuse('it exports no definition. Export objects that have a "name" and a "run" function.');
}
