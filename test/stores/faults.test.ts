import { copyFileSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { call, planOf, realEngine, scratchFile, toolOf } from "../engine/support.ts";

const FULL =
  "CREATE TRIGGER full BEFORE INSERT ON chunks BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END";

test.each([
  ["a full disk", FULL, "DROP TRIGGER full", /disk is full/],
  ["a locked store", "BEGIN IMMEDIATE", "ROLLBACK", /is locked/],
])(
  "%s stops a run with its cause before its next effect, and leaves it to be resumed",
  async (_, harm, mend, cause) => {
    const store = scratchFile();
    let [harmed, effects] = [false, 0];
    const tools = [
      toolOf("harm", () => void (harmed ||= !db.exec(harm)), { effect: "idempotent" }),
      toolOf("act", () => ++effects, { effect: "once" }),
    ];
    const engine = await realEngine({ store, tools });
    const db = new DatabaseSync(store, { timeout: 5000 });
    onTestFinished(() => db.close());
    const run = await engine.start(planOf(call("a", "harm"), call("b", "act", { depends_on: ["a"] })));
    await expect(run.result).rejects.toMatchObject({
      code: "store_failed",
      message: expect.stringMatching(cause),
    });
    expect(effects).toBe(0);

    db.exec(mend);
    expect((await engine.show(run.run_id)).status).toBe("paused");
    const { resumed } = await engine.resumeAll();
    expect([(await resumed[0].result).status, effects]).toEqual(["succeeded", 1]);
  },
);

test("once its engine has closed, the store's one file holds everything", async () => {
  const [store, copy] = [scratchFile(), scratchFile()];
  const engine = await realEngine({ store, threads: 0, tools: [toolOf("one", () => 1)] });
  const result = await engine.run(planOf(call("a", "one")));
  await engine.close();
  copyFileSync(store, copy);
  expect(await (await realEngine({ store: copy, threads: 0 })).show(result.run_id)).toEqual(result);
});
