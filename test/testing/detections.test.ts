import assert from "node:assert";
import { readFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { deadLetters } from "troupe/runtime";
import { explore, simulate } from "troupe/testing";
import { describe, expect, test } from "vitest";
import { actor, failure, Log, range, runReplayLine } from "./support.js";

const passes = (scenario, options) =>
  expect(explore(scenario, { runs: 20, ...options })).resolves.toBeDefined();
const never = () => new Promise(() => {});

expect.extend({ toBeOdd: (n) => ({ pass: n % 2 === 1, message: () => "it is even" }) });

describe("assertions", () => {
  test.each([
    ["node:assert", () => assert.equal(1, 2)],
    ["expect", () => expect(1).toBe(2)],
    ["a matcher of one's own", () => expect(2).toBeOdd()],
  ])("one from %s fails the run from inside a handler that nobody waits for", async (_, check) => {
    const found = await failure(
      explore((system) =>
        system.tell(
          actor(system, "a", () => ({ check })),
          "check",
        ),
      ),
    );
    expect(found).toMatchObject({ code: "failed", message: expect.stringMatching(/^In a: /) });
  });

  const broken = () => assert.fail("broken");
  test.each([
    ["an onStop hook", (system) => actor(system, "a", (ctx) => (ctx.onStop(broken), {}))],
    ["a timer", (system) => (actor(system, "a", (ctx) => (ctx.after(5, broken), {})), system.sleep(10))],
    ["a promise that nobody awaits", (system) => void system.ask(system.spawn(Log), "read").then(broken)],
    [
      "the scenario's listener",
      (system) => (system.subscribe({ name: "t" }, broken), system.publish({ name: "t" }, 1)),
    ],
  ])("one in %s fails the run", async (_, scenario) => {
    await expect(explore(scenario)).rejects.toMatchObject({ code: "failed", cause: { message: "broken" } });
    await expect(simulate(scenario)).rejects.toThrow("broken");
  });

  test("an ordinary crash is left to the supervisor", () =>
    passes(async (system) => {
      const ref = actor(system, "a", () => ({ crash: () => JSON.parse("{"), ping: () => "pong" }));
      system.tell(ref, "crash");
      expect(await system.ask(ref, "ping")).toBe("pong");
    }));
});

describe("deadlock", () => {
  const embrace =
    ({ timeoutMs, placement = "local", heartbeat = false }) =>
    async (system) => {
      const log = system.spawn(Log);
      const setup = (ctx) => ({
        go: (other) => Promise.all([ctx.ask(other, "hi", 0, { timeoutMs }), ctx.ask(log, "read")]),
        hi() {},
      });
      const [a, b] = ["a", "b"].map((name) => actor(system, name, setup, { placement }));
      if (heartbeat) actor(system, "heart", (ctx) => (ctx.every(5000, () => {}), {}));
      await Promise.all([system.ask(a, "go", b, { timeoutMs }), system.ask(b, "go", a, { timeoutMs })]);
    };

  test.each([
    {},
    { placement: "pool" },
    { heartbeat: true },
    { timeoutMs: Infinity },
    { timeoutMs: Infinity, heartbeat: true },
  ])("a ring of handlers is named, with %o", async (options) => {
    const { code, message } = await failure(explore(embrace(options), { maxSteps: 500 }));
    expect(code).toBe("deadlock");
    expect(message).toContain('a waits for b to answer "hi"');
    expect(message).toContain('b waits for a to answer "hi"');
  });

  test("a standstill is named though its timeouts fall on several threads at once", async () => {
    const scenario = (system) => {
      const silent = actor(system, "silent", () => ({ hi: never }), { placement: 1 });
      return system.ask(
        actor(system, "a", (ctx) => ({ go: () => ctx.ask(silent, "hi") }), { placement: 2 }),
        "go",
      );
    };
    for (const seed of range(10)) {
      await expect(simulate(scenario, { seed })).rejects.toThrow(
        /^Deadlock: .*a waits for silent to answer "hi"; silent is in a handler/,
      );
    }
  });

  test("a timeout that is caught is no deadlock, and does not colour a later one", async () => {
    const scenario = async (system) => {
      const ref = actor(system, "a", (ctx) => ({ hang: () => ctx.later(never), slow: () => ctx.sleep(100) }));
      await system.ask(ref, "hang").catch(() => {});
      await system.ask(ref, "slow", undefined, { timeoutMs: 10 });
    };
    expect(await failure(explore(scenario))).toMatchObject({
      code: "failed",
      message: expect.stringContaining('At that time: scenario waits for a to answer "slow".'),
    });
  });

  test("an actor may crash on a timeout of its own choosing, and be restarted", () =>
    passes(async (system) => {
      const silent = actor(system, "silent", (ctx) => ({ hi: () => ctx.later(never) }));
      const setup = (ctx) => ({ go: () => ctx.ask(silent, "hi", 0, { timeoutMs: 50 }), ping() {} });
      const ref = actor(system, "a", setup);
      system.tell(ref, "go");
      await system.ask(ref, "ping");
    }));

  test("a handler may wait for a stream in memory", () =>
    passes(async (system) => {
      const ref = actor(system, "a", () => ({ sum: () => Readable.from(range(50)).reduce((a, b) => a + b) }));
      expect(await system.ask(ref, "sum")).toBe(1225);
    }));
});

describe("livelock", () => {
  test("a loop that never ends is named, with whoever waits for it", async () => {
    const scenario = (system) =>
      system.ask(
        actor(system, "a", (ctx) => ({
          go: () => (ctx.tell(ctx.self, "loop"), ctx.later(never)),
          loop: () => ctx.tell(ctx.self, "loop"),
        })),
        "go",
      );
    const found = await failure(explore(scenario, { maxSteps: 100_000 }));
    expect(found.code).toBe("livelock");
    expect(found.message).toContain('a -> a: loop.\nMeanwhile: scenario waits for a to answer "go".');
    await expect(runReplayLine(found, scenario)).rejects.toMatchObject({ code: "livelock" });
  });

  const polling = (prepare) => async (system) => {
    let isReady = false;
    actor(system, "worker", (ctx) => (prepare(ctx, () => (isReady = true)), {}));
    const flag = actor(system, "flag", () => ({ read: () => isReady }));
    let polls = 0;
    while (!(await system.ask(flag, "read"))) polls++;
    expect(polls).toBeLessThan(3000);
  };

  test.each(["random", "pct", "swarm"])("polling for another actor soon ends under %s", (strategy) =>
    passes(
      polling((_, ready) => ready()),
      { strategy },
    ),
  );

  test("polling for a near timer soon ends", () =>
    passes(
      polling((ctx, ready) => ctx.after(5, ready)),
      { runs: 3 },
    ));

  test("polling for a far timer, or for the clock itself, ends too", async () => {
    const options = { maxSteps: 4000 };
    await simulate(
      polling((ctx, ready) => ctx.after(3_600_000, ready)),
      options,
    );
    const watchesTheClock = async (system) => {
      const [log, until] = [system.spawn(Log), system.now() + 200];
      while (system.now() < until) await system.ask(log, "read");
    };
    await expect(simulate(watchesTheClock, options)).resolves.toBeDefined();
  });

  test("long work takes no time while no timer is near", async () => {
    const scenario = async (system) => {
      const [log, start] = [system.spawn(Log), system.now()];
      for (const n of range(3000)) await system.ask(log, "add", n);
      return system.now() - start;
    };
    expect((await simulate(scenario)).value).toBe(0);
  });

  test("an actor that is busy for good does not keep a finished scenario from closing", () =>
    passes(
      (system) =>
        system.tell(
          actor(system, "a", (ctx) => ({ loop: () => ctx.tell(ctx.self, "loop") })),
          "loop",
        ),
      { runs: 2 },
    ));
});

describe("lost messages", () => {
  const race = (system) => {
    const ref = actor(system, "a", (ctx) => ({ quit: () => ctx.stop(), work() {} }));
    for (const name of ["work", "quit"]) actor(system, name, (ctx) => (ctx.tell(ref, name), {}));
  };

  test("a tell that loses a race with a stop is reported", async () => {
    await simulate(race, { choices: [] });
    expect(await failure(explore(race))).toMatchObject({
      code: "lost_message",
      message: expect.stringContaining('"work" was told to a, which stopped'),
    });
  });

  test("it is not, once someone listens for dead letters", () =>
    passes((system) => (system.subscribe(deadLetters, () => {}), race(system))));
});

describe("nondeterminism", () => {
  let runs = 0;
  test.each([
    ["a real timer", () => new Promise((resolve) => setTimeout(resolve, 1)), "a real timer"],
    ["an immediate", () => new Promise((resolve) => setImmediate(resolve)), "a real timer"],
    ["real I/O", () => readFile(new URL(import.meta.url)), "real I/O"],
    ["the real clock", () => Date.now(), "parted at step 2"],
    ["a real random number", () => Math.random(), "parted at step 2"],
    ["a random id", () => ({ id: crypto.randomUUID() }), "parted at step 2"],
    ["state from an earlier run", () => runs++, "parted at step 2"],
  ])("%s is reported, with a line that shows it again", async (_, go, words) => {
    const scenario = (system) =>
      system.ask(
        actor(system, "a", () => ({ go })),
        "go",
      );
    const found = await failure(explore(scenario));
    expect(found).toMatchObject({ code: "nondeterminism", message: expect.stringContaining(words) });
    await expect(runReplayLine(found, scenario)).rejects.toMatchObject({ code: "nondeterminism" });
  });

  test("time and chance from ctx are not", () =>
    passes((system) => {
      const setup = (ctx) => ({
        go: () => ctx.sleep(1000 * ctx.random()).then(() => [ctx.now(), new Error("mine")]),
      });
      return system.ask(actor(system, "a", setup), "go");
    }));
});
