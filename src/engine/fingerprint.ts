import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { type Call, digestOf } from "../actors/call.ts";
import { messageOf, TroupeError } from "../protocol/errors.ts";
import type { CacheKey } from "../protocol/store.ts";

/** Turns a text into a vector. `id` keeps one model's vectors apart from another's. */
export interface Embedder {
  readonly id: string;
  embed(text: string, signal: AbortSignal): Promise<readonly number[]>;
}

/** Where a node's result stands in the cache. */
export async function fingerprint(
  { basis, task, files, similarity }: Extract<Call, { kind: "lookup" }>,
  embedder: Embedder | undefined,
  signal: AbortSignal,
): Promise<CacheKey> {
  const scope = digestOf([basis, await Promise.all(files.map(hashFile))]);
  const exact = digestOf([scope, task]);
  if (similarity === undefined || !embedder) return { exact };
  try {
    const vector = [...(await embedder.embed(task, signal))];
    return { exact, near: { scope: digestOf([scope, embedder.id]), vector } };
  } catch (cause) {
    throw new TroupeError("embedding_failed", `Cannot embed the node's task: ${messageOf(cause)}`, { cause });
  }
}

async function hashFile(path: string): Promise<string[]> {
  try {
    return [path, hash("sha256", await readFile(path), "base64url")];
  } catch (error) {
    throw new TroupeError(
      "bad_file",
      `Cannot read a file that the node's cache depends on: ${messageOf(error)}`,
    );
  }
}
