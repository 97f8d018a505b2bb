import { readDocument } from "../engine/load-plan.ts";
import { prepare, type Prepared } from "../engine/prepare.ts";
import { Registry } from "../engine/registry.ts";
import type { Settings } from "./settings.ts";

/** Reads a plan and checks it as the engine would, but opens no store and starts no thread. */
export async function readPlanFile(file: string, { options, source }: Settings): Promise<Prepared> {
  const registry = new Registry(options, source);
  return prepare(await readDocument(file), registry, file);
}
