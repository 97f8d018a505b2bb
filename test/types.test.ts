import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const at = (path) => fileURLToPath(new URL(path, import.meta.url));

test("in every *.types.ts file, right use compiles and misuse does not", () => {
  const tsc = [at("../node_modules/typescript/bin/tsc"), "-p", at("runtime/tsconfig.types.json")];
  const { status, stdout, stderr } = spawnSync(process.execPath, tsc, { encoding: "utf8" });
  expect({ status, output: stdout + stderr }).toEqual({ status: 0, output: "" });
});
