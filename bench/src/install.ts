// Installs the peers on first use, and again when the lock file or Node's native ABI changes.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const bench = new URL("../", import.meta.url);
const stampFile = new URL("node_modules/.installed", bench);
const stamp = createHash("sha256")
  .update(readFileSync(new URL("package-lock.json", bench)))
  .update(process.versions.modules)
  .digest("hex");

function npm(command: string): void {
  // Standard output is kept for the report.
  const { status } = spawnSync(`npm ${command} --loglevel error`, {
    cwd: bench,
    shell: true,
    stdio: [0, 2, 2],
  });
  if (status !== 0) throw new Error(`"npm ${command}" failed in bench/`);
}

if (!existsSync(stampFile) || readFileSync(stampFile, "utf8") !== stamp) {
  console.error("Installing the peers. Compiling better-sqlite3 can take two minutes.");
  npm("ci --ignore-scripts");
  npm("rebuild better-sqlite3");
  writeFileSync(stampFile, stamp);
}
