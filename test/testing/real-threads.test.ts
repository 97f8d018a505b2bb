import { createSystem, lifecycle } from "troupe/runtime";
import { expect, onTestFinished, test } from "vitest";
import { Log, range } from "./support.js";

async function chaotic(chaos) {
  const system = await createSystem({ threads: 2, chaos });
  onTestFinished(() => system.close());
  return system;
}

test("delays on real threads lose nothing, and keep each sender's order", async () => {
  const system = await chaotic({ seed: 1, delayMs: 3 });
  const logs = range(2).map(() => system.spawn(Log));
  for (const n of range(200)) {
    for (const log of logs) system.tell(log, "add", n);
    if (n % 10 === 0) await system.ask(logs[0], "read");
  }
  for (const log of logs) expect(await system.ask(log, "read")).toEqual(range(200));
});

test("under kills every ask settles, nobody is charged, and the system still closes", async () => {
  const system = await chaotic({ seed: 1, killEveryMs: 100 });
  const types = [];
  system.subscribe(lifecycle, ({ type }) => types.push(type));
  const logs = range(2).map(() => system.spawn(Log));
  const ask = (log) => system.ask(log, "read").catch((error) => expect(error.code).toBe("thread_died"));
  while (types.filter((type) => type === "thread_died").length < 3) await Promise.all(logs.map(ask));
  expect(types).not.toContain("actor_failed");
  await system.close();
});

test.each([{ seed: 0.5 }, { delayMs: -1 }, { killEveryMs: 0 }])(
  "createSystem refuses a chaos of %j",
  async (chaos) => {
    await expect(createSystem({ threads: 1, chaos })).rejects.toMatchObject({ code: "bad_option" });
  },
);
