import { existsSync } from "node:fs";
import type { Engine } from "../engine/api.ts";
import { DEFAULT_STORE, openEngine } from "../engine/create-engine.ts";
import { quote, quoteAll } from "../plans/wording.ts";
import { fieldOf, messageOf, TroupeError } from "../protocol/errors.ts";
import type { Settings } from "./settings.ts";

const MOST_MATCHES_NAMED = 5;

/** Lends `work` an engine, creating its store if need be. */
export async function withEngine<Result>(
  { options, source }: Settings,
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const engine = await openEngine(options, source).catch((error: unknown) => {
    // At this point it is the path that is wrong. The same fault in the middle of a run is a failure.
    throw fieldOf(error, "code") === "store_failed" ? new TroupeError("bad_store", messageOf(error)) : error;
  });
  // What a tool throws from a timer of its own ends the command too, but only once the engine has closed.
  const stray = new Promise<never>((_resolve, reject) => process.on("uncaughtException", reject));
  try {
    return await Promise.race([work(engine), stray]);
  } finally {
    await engine.close();
  }
}

/** Like `withEngine`, but a store that does not exist reads as empty and is not created. */
export function withStoredRuns<Result>(
  settings: Settings,
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const empty = { ...settings, options: { store: "memory", threads: 0 } };
  return withEngine(existsSync(storeOf(settings)) ? settings : empty, work);
}

/** Lends `work` an engine, and the id of the one run that starts with `prefix`. */
export function withRun<Result>(
  settings: Settings,
  prefix: string,
  work: (engine: Engine, runId: string) => Promise<Result>,
): Promise<Result> {
  return withStoredRuns(settings, async (engine) => {
    const ids = (await engine.runs({ prefix })).map(({ run_id }) => run_id);
    if (ids.length === 1) return work(engine, ids[0] as string);
    throw new TroupeError(
      "unknown_run",
      ids.length === 0
        ? `there is no run ${quote(prefix)} in ${storeOf(settings)}. List the runs with "troupe runs", or name another store with --store.`
        : `several runs start with ${quote(prefix)}: ${quoteAll(ids, MOST_MATCHES_NAMED)}. Give more of the id.`,
    );
  });
}

export function storeOf({ options }: Settings): string {
  return options.store ?? DEFAULT_STORE;
}
