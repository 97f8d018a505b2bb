import { lifecycle } from "troupe/runtime";
import { explore } from "troupe/testing";
import { expect, test } from "vitest";
import { actor, failure, Log, outcomes, range, runReplayLine } from "./support.js";

/** Asks a worker 30 times, and gives the types of the lifecycle events meanwhile. */
async function troubles(system) {
  const types = [];
  system.subscribe(lifecycle, ({ type }) => /failed|died/.test(type) && types.push(type));
  const log = system.spawn(Log);
  for (const n of range(30)) await system.ask(log, "add", n).catch(() => {});
  await system.sleep(1);
  return types;
}

const kindsOf = async (faults) => new Set((await outcomes(troubles, { faults })).join().match(/\w+/g));

test("nothing crashes or dies unless it is asked for, and then only that", async () => {
  expect(await kindsOf({})).toEqual(new Set());
  expect(await kindsOf({ delay: true, model: true, processCrash: true })).toEqual(new Set());
  expect(await kindsOf({ actorCrash: true })).toEqual(new Set(["actor_failed"]));
  expect(await kindsOf({ threadDeath: true })).toEqual(new Set(["thread_died"]));
});

test.each([0, 1, 2])("a limit of %i faults is reached and kept", async (limit) => {
  const count = async (system) => (await troubles(system)).length;
  const counts = await outcomes(count, { faults: { actorCrash: true, threadDeath: true, limit } });
  expect(counts.at(-1)).toBe(String(limit));
});

test("a timer overtakes work only under delay, and only by as much as that allows", async () => {
  const scenario = (system) =>
    system.ask(system.spawn(Log), "read", undefined, { timeoutMs: 50 }).then(
      () => "answered",
      (error) => error.code,
    );
  expect(await outcomes(scenario)).toEqual(["answered"]);
  expect(await outcomes(scenario, { faults: { delay: 49 } })).toEqual(["answered"]);
  expect(await outcomes(scenario, { faults: { delay: true } })).toEqual(["answered", "timeout"]);
});

test("mail by way of another thread can overtake, unless reorder is off", async () => {
  const scenario = async (system) => {
    const log = system.spawn(Log, [], { placement: 1 });
    const relay = actor(system, "relay", (ctx) => ({ go: () => ctx.ask(log, "add", "second") }), {
      placement: 2,
    });
    await system.ask(log, "read");
    system.tell(log, "add", "first");
    await system.ask(relay, "go");
    return system.ask(log, "read");
  };
  expect(await outcomes(scenario)).toEqual(["first,second", "second,first"]);
  expect(await outcomes(scenario, { faults: { reorder: false } })).toEqual(["first,second"]);
});

test("one sender's mail keeps its order under every schedule", async () => {
  const scenario = (system) => {
    const log = system.spawn(Log);
    for (const n of range(5)) system.tell(log, "add", n);
    return system.ask(log, "read");
  };
  expect(await outcomes(scenario, { faults: { delay: true } })).toEqual(["0,1,2,3,4"]);
});

test.each([true, false])("runs with faults repeat exactly, with reorder %s", async (reorder) => {
  const faults = { reorder, delay: true, actorCrash: true, threadDeath: true };
  for (const seed of [0, 8, 16, 24])
    await expect(explore(troubles, { faults, seed, runs: 8 })).resolves.toBeDefined();
});

test("a failure shrinks to the one fault that it needs, and its replay line names the faults", async () => {
  const scenario = async (system) => {
    const log = system.spawn(Log);
    for (const n of range(10)) await system.ask(log, "add", n).catch(() => {});
    expect(await system.ask(log, "read").catch(() => [0])).toContain(0);
  };
  const found = await failure(
    explore(scenario, { faults: { actorCrash: true, threadDeath: true, delay: true } }),
  );
  expect(found.schedule.filter((line) => line.startsWith("fault:"))).toHaveLength(1);
  await expect(runReplayLine(found, scenario)).rejects.toThrow("to include");
});

test("no fault strikes a system that is closing", async () => {
  const scenario = async (system) => {
    let failures = 0;
    for (const _ of range(5)) system.spawn(Log);
    system.subscribe(lifecycle, () => failures++);
    await system.close();
    return failures;
  };
  expect(await outcomes(scenario, { faults: { actorCrash: true, threadDeath: true } })).toEqual(["0"]);
});
