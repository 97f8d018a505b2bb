import type { Model } from "../protocol/model.ts";
import type { Embedder } from "./fingerprint.ts";
import { type Environment, modelTable } from "./model-table.ts";
import type { Config, EngineOptions } from "./options.ts";

/** The embeddings model as a row of a model table, if it is on a server. */
export function embeddingsRow({ embeddings }: Config, env: Environment): Model | undefined {
  return embeddings && !("embed" in embeddings)
    ? modelTable({ model: embeddings }, env).models.general
    : undefined;
}

export function embedderOf(options: EngineOptions, env: Environment): Embedder | undefined {
  const { embeddings, system } = options;
  if (embeddings && "embed" in embeddings) return embeddings;
  const { id, endpoint } = embeddingsRow(options, env) ?? {};
  if (!id || !endpoint) return undefined;
  // A simulation reaches no server, and an empty vector is near to nothing.
  if (system?.simulated) return { id, embed: async () => [] };
  return {
    id,
    embed: async (text, signal) =>
      (await import("../models/embeddings.ts")).embed(id, endpoint, text, signal),
  };
}
