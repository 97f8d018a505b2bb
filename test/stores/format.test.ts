import { copyFileSync } from "node:fs";
import { scriptedModel } from "troupe/testing";
import { expect, test } from "vitest";
import { realEngine, scratchFile } from "../engine/support.ts";
import { finished, functions } from "./format-1/program.js";

test("a store of format 1 opens, with its finished run, its paused run and its cache", async () => {
  const store = scratchFile();
  copyFileSync(new URL("format-1/runs.db", import.meta.url), store);
  const engine = await realEngine({ store, threads: 0, model: scriptedModel("Today's line"), ...functions });
  const [paused, done] = await engine.runs();
  expect([paused.status, done.status]).toEqual(["paused", "succeeded"]);
  expect((await engine.show(done.run_id)).nodes).toMatchObject({
    write: { output: "An old line" },
    count: { output: 4 },
  });

  expect(await (await engine.approve(paused.run_id)).result).toMatchObject({
    nodes: { draft: { output: { content: "An old line", length: 11, approved: true } } },
    board: { draft: ["An old line"] },
    usage: { calls: 1 },
  });
  expect((await engine.replay(paused.run_id)).divergence).toBeNull();
  expect((await engine.run(finished)).nodes.count).toMatchObject({ output: 4, cached: "exact" });
});
