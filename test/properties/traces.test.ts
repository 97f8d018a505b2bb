import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { sampleTraces } from "./traces.ts";

test("the same seed gives the same trace and result in another process", async () => {
  const module = JSON.stringify(new URL("traces.ts", import.meta.url));
  const code = `console.log(JSON.stringify(await (await import(${module})).sampleTraces()))`;
  const there = promisify(execFile)(process.execPath, ["--import=tsx", "--input-type=module", "-e", code]);
  const here = await sampleTraces();
  expect(JSON.parse((await there).stdout)).toEqual(here);
  expect(new Set(here.map(({ trace_hash }) => trace_hash)).size).toBe(here.length);
});
