import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** A path for a new database. It is inside the checkout, since /tmp may be in memory, where syncing is free. */
export function scratchDatabase(): string {
  const folder = mkdtempSync(fileURLToPath(new URL("../scratch-", import.meta.url)));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return join(folder, "runs.db");
}
