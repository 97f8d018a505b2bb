import { messageOf, TroupeError } from "../protocol/errors.ts";
import type { Endpoint } from "../protocol/model.ts";
import { createClient } from "./client.ts";

export async function embed(
  id: string,
  endpoint: Endpoint,
  text: string,
  signal: AbortSignal,
): Promise<number[]> {
  try {
    // The SDK would ask for base64, which not every server gives.
    const { data } = await createClient(endpoint).embeddings.create(
      { model: id, input: text, encoding_format: "float" },
      { signal, maxRetries: 2 },
    );
    if (!Array.isArray(data[0]?.embedding)) throw new Error("its answer holds no vector");
    return data[0].embedding;
  } catch (error) {
    throw new TroupeError(
      "embedding_failed",
      `The embeddings server at ${endpoint.base_url} failed: ${messageOf(error)}`,
    );
  }
}
