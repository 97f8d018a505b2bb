import type { Config } from "../engine/options.ts";
import { findConfigFile, readConfigFile } from "./config-file.ts";
import type { Flags } from "./flags.ts";
import { modelsFor } from "./model-flags.ts";

/** The engine's options, with the name that errors in them go by. */
export interface Settings {
  readonly options: Config;
  readonly source: string;
}

/** The config file, if there is one, with the flags laid over it. */
export async function settingsFor(flags: Flags): Promise<Settings> {
  const file = flags.config ?? findConfigFile();
  const config = file === undefined ? {} : await readConfigFile(file);
  const { store = config.store, threads = config.threads } = flags;
  const models = modelsFor(config, flags, process.env);
  return { options: { ...config, store, threads, models }, source: file ?? "the command line" };
}

/** Reading takes a store and nothing else, so the config file is not loaded when a flag names one. */
export async function settingsForReading({ store, config }: Flags): Promise<Settings> {
  store ??= (await settingsFor({ config })).options.store;
  return { options: { store, threads: 0 }, source: "the command line" };
}
