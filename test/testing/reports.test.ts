import fc from "fast-check";
import { explore, ScheduleFailure, simulate } from "troupe/testing";
import { describe, expect, test } from "vitest";
import { actor, failure, increments, Log, lostUpdate, range, runReplayLine } from "./support.js";

test("a failure prints its cause, its seed, a message a line, and a line that replays it", async () => {
  const found = await failure(explore(lostUpdate));
  expect(found).toBeInstanceOf(ScheduleFailure);
  expect(found.cause.message).toBe("An update was lost.");
  expect(found.message).toMatchInlineSnapshot(`
    "An update was lost.

    Found in run 1, with seed 0. The shrunk schedule:
       1. scenario -> client: go
       2. scenario -> client(2): go
       3. client -> store: read
       4. client(2) -> store: read
       5. client <- store: read gives 0
       6. client(2) <- store: read gives 0
       7. client -> store: write 1
       8. client(2) -> store: write 1
       9. client <- store: write is done
      10. client(2) <- store: write is done
      11. scenario <- client: go is done
      12. scenario <- client(2): go is done
      13. scenario -> store: read
      14. scenario <- store: read gives 1

    Replay: await simulate(scenario, { seed: 0 });"
  `);
  await expect(runReplayLine(found, lostUpdate)).rejects.toThrow("An update was lost.");
});

test("a schedule names actors in the order of their spawning, wherever they run, and keeps each step on a line", async () => {
  const scenario = async (system) => {
    const logs = range(2).map(() => system.spawn(Log));
    const setup = (ctx) => ({
      go: () => ctx.send(logs[1], "add", { to: logs[0], error: new Error("a\nb") }),
    });
    await system.ask(actor(system, "!odd", setup), "go");
    await system.ask(logs[1], "read");
    throw new Error("Show me.");
  };
  for (const seed of range(10)) {
    const { schedule } = await failure(explore(scenario, { seed }));
    expect(schedule).toContain('"!odd" -> log(2): add { to: log, error: Error("a\\nb") }');
  }
});

test("a long schedule is printed by its ends, and kept whole", async () => {
  const scenario = async (system) => {
    const log = system.spawn(Log);
    for (const n of range(100)) await system.ask(log, "add", n);
    throw new Error("Show me.");
  };
  const { message, schedule } = await failure(explore(scenario));
  expect(schedule).toHaveLength(200);
  expect(message.split("\n").length).toBeLessThan(60);
});

describe("with fast-check", () => {
  test("the input shrinks together with the schedule", async () => {
    const found = await failure(explore(lostUpdate, { inputs: fc.integer({ min: 1, max: 30 }) }));
    expect(found.input).toBe(2);
    expect(found.schedule).toHaveLength(14);
    await expect(runReplayLine(found, lostUpdate)).rejects.toThrow("An update was lost.");
  });

  test("the replay line makes the input again, whatever its type", async () => {
    const inputs = fc.record({
      map: fc.constant(new Map([[1n, new Date(0)]])),
      bare: fc.constant(Object.create(null)),
    });
    const scenario = (system, { map }) => lostUpdate(system, 2 + map.get(1n).getTime());
    const found = await failure(explore(scenario, { inputs }));
    await expect(runReplayLine(found, scenario)).rejects.toThrow("An update was lost.");
  });

  test("a scenario may change its input, and may skip one with fc.pre", async () => {
    const scenario = async (system, list) => {
      fc.pre(list.length > 1);
      await system.ask(system.spawn(Log), "add", list.pop());
    };
    await expect(explore(scenario, { inputs: fc.array(fc.nat()), runs: 30 })).resolves.toBeDefined();
  });

  test("explore works inside a property of one's own", async () => {
    const check = (scenario) =>
      fc.check(
        fc.asyncProperty(fc.integer({ min: 1, max: 8 }), async (n) => {
          await explore((system) => scenario(system, n), { runs: 10 });
        }),
        { seed: 1, numRuns: 5 },
      );
    expect(await check(increments)).toMatchObject({ failed: false });
    expect(await check(lostUpdate)).toMatchObject({
      counterexample: [2],
      errorInstance: { name: "ScheduleFailure" },
    });
  });

  test("the failure of a shrunk input repeats by its seed", async () => {
    const { seed, input } = await failure(
      explore(lostUpdate, { inputs: fc.nat(9), strategy: "pct", seed: 5 }),
    );
    await expect(simulate((system) => lostUpdate(system, input), { seed })).rejects.toThrow("lost");
  });
});
