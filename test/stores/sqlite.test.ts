import { readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { DatabaseSync } from "@photostructure/sqlite";
import { scriptedModel } from "troupe/testing";
import { expect, test } from "vitest";
import { agent, call, echo, planOf, range, realEngine, scratchFile } from "../engine/support.ts";

const open = (store, options = {}) => realEngine({ store, threads: 0, tools: [echo], ...options });

function withDatabase(path, work) {
  const db = new DatabaseSync(path);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

const execute = (path, sql) => withDatabase(path, (db) => db.exec(sql));

/** A store with one finished run, which is then changed by `sql`. */
async function storeAfter(path, sql) {
  const engine = await open(path);
  const { run_id } = await engine.run(planOf(agent("a"), call("b", "echo")));
  await engine.close();
  execute(path, sql);
  return run_id;
}

test.each([
  ["another program's database", (path) => execute(path, "CREATE TABLE mine (n)")],
  ["Upgrade Troupe", (path) => storeAfter(path, "PRAGMA user_version = 99")],
  ["not a database", (path) => writeFileSync(path, "My notes. ".repeat(100))],
])("a file is refused with %j, and left as it was", async (reason, make) => {
  const path = scratchFile();
  await make(path);
  const before = readFileSync(path);
  await expect(open(path)).rejects.toMatchObject({
    code: "store_failed",
    message: expect.stringContaining(reason),
  });
  expect(readFileSync(path).equals(before)).toBe(true);
});

test.each([
  "UPDATE chunks SET events = '[[' WHERE seq > 1",
  "UPDATE chunks SET texts = '{'",
  "DELETE FROM chunks WHERE seq = 1",
])("a damaged run is refused, and new ones still work (%s)", async (sql) => {
  const path = scratchFile();
  const runId = await storeAfter(path, sql);
  const engine = await open(path);
  await expect(engine.resume(runId)).rejects.toMatchObject({ code: "store_failed" });
  expect((await engine.run(planOf(call("a", "echo")))).status).toBe("succeeded");
});

test("a run that a live process holds is taken only by force", async () => {
  const path = scratchFile();
  const runId = await storeAfter(
    path,
    `UPDATE runs SET status = 'running', owner = '${process.ppid} 0 ${hostname()}'`,
  );
  const engine = await open(path);
  await expect(engine.resume(runId)).rejects.toMatchObject({ code: "run_busy" });
  expect((await (await engine.resume(runId, { force: true })).result).status).toBe("succeeded");
});

test("a run whose process has died is listed as paused", async () => {
  const path = scratchFile();
  await storeAfter(path, `UPDATE runs SET status = 'running', owner = '${process.pid} 0 ${hostname()}'`);
  expect(await (await open(path)).runs()).toMatchObject([{ status: "paused" }]);
});

test("engines that open a new file together all get it", async () => {
  const path = scratchFile();
  const engines = await Promise.all(range(3).map(() => open(path, { threads: 1 })));
  await Promise.all(engines.map((engine) => engine.run(planOf(call("a", "echo")))));
  expect(await engines[0].runs()).toHaveLength(3);
});

test("twice the turns take about twice the bytes", async () => {
  async function bytesFor(max_turns) {
    const path = scratchFile();
    const model = scriptedModel(({ messages }) => ({
      tool_calls: [{ name: "echo", arguments: { text: `${messages.length} `.padEnd(500, "x") } }],
    }));
    const engine = await open(path, { model, roles: [{ name: "coder", tools: ["echo"] }] });
    await engine.run(planOf(agent("a", { max_turns })));
    return withDatabase(
      path,
      (db) => db.prepare("SELECT sum(length(events) + length(texts)) AS n FROM chunks").get().n,
    );
  }
  expect((await bytesFor(40)) / (await bytesFor(20))).toBeLessThan(2.1);
});
