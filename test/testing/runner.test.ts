// A search shares its process with a test runner, and with other tests.
import { readFile } from "node:fs/promises";
import { explore, simulate } from "troupe/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import { failure, increments, lostUpdate, range } from "./support.js";

afterEach(() => vi.useRealTimers());

test("a scenario may log", async () => {
  const scenario = (system) => (console.log("a scenario's own line"), increments(system));
  await expect(explore(scenario, { runs: 1 })).resolves.toMatchObject({ runs: 1 });
});

test("fake timers change nothing", async () => {
  const expected = await failure(explore(lostUpdate));
  vi.useFakeTimers();
  expect((await failure(explore(lostUpdate))).message).toBe(expected.message);
});

describe.concurrent("beside other tests", () => {
  test.for(range(3))("search %i is not disturbed by the others, or by their I/O", async (_, { expect }) => {
    let isOver = false;
    const noise = async () => {
      while (!isOver) await readFile(new URL(import.meta.url));
    };
    const search = explore(increments, { runs: 100 }).finally(() => (isOver = true));
    expect((await Promise.all([search, noise()]))[0]).toMatchObject({ runs: 100 });
  });
});

test("a run leaves the process as it found it, even when it fails", async () => {
  const look = () => [
    Object.getOwnPropertyDescriptor(process, "nextTick"),
    process.listeners("uncaughtException"),
    process.listeners("unhandledRejection"),
  ];
  const before = look();
  await failure(simulate(() => void Promise.reject(new Error("stray"))));
  await failure(simulate(increments, { threads: -1 }));
  expect(look()).toEqual(before);
});

test("a scenario that starts a simulation of its own fails, and later ones still run", async () => {
  await expect(simulate(() => simulate(increments))).rejects.toMatchObject({ code: "deadlock" });
  await expect(simulate(increments)).resolves.toBeDefined();
});
