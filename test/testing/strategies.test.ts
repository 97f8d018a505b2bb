import { execFileSync } from "node:child_process";
import { explore, simulate } from "troupe/testing";
import { expect, test } from "vitest";
import { actor, failure, increments, outcomes, range } from "./support.js";

/** Each of some actors is told to note its letter some times, and nobody waits for them. */
const letters = (names, times, note) => (system) => {
  for (const name of names) {
    const ref = actor(system, name, () => ({ go: () => note(name) }));
    for (const _ of range(times)) system.tell(ref, "go");
  }
};

test.each(["random", "pct", "swarm", "mixed", "exhaustive"])(
  "the %s strategy finds a race, and the seed alone repeats it",
  async (strategy) => {
    const rare = async (system) =>
      expect(await increments(system, strategy === "exhaustive" ? 2 : 3)).not.toBe(2);
    for (const first of [0, 100, 200, 300, 400]) {
      const { seed } = await failure(explore(rare, { strategy, seed: first }));
      await expect(simulate(rare, { seed })).rejects.toThrow("not to be 2");
    }
  },
);

test.each(["random", "pct", "swarm"])("the %s strategy reaches both ends of a race", async (strategy) => {
  expect(await outcomes((system) => increments(system, 3), { strategy })).toEqual(["1", "2", "3"]);
});

test("an exhaustive search runs each schedule once, and says that it is complete", async () => {
  // Each actor takes two turns: its start and its message. Two give 4!/(2!2!) orders, and three 6!/(2!2!2!).
  const search = (names) =>
    explore(
      letters(names, 1, () => {}),
      { strategy: "exhaustive", threads: 0 },
    );
  expect(await search("ab")).toMatchObject({ runs: 6, complete: true });
  expect(await search("abc")).toMatchObject({ runs: 90, complete: true });
});

test("an exhaustive search sees every order of messages", async () => {
  const orders = new Set();
  const scenario = (system) => {
    let order = "";
    letters("ab", 2, (name) => (order += name).length === 4 && void orders.add(order))(system);
  };
  await explore(scenario, { strategy: "exhaustive" });
  expect(orders).toEqual(new Set(["aabb", "abab", "abba", "baab", "baba", "bbaa"]));
});

test("a search that is cut short, or only samples, does not claim to be complete", async () => {
  const scenario = letters("abc", 1, () => {});
  expect(await explore(scenario, { strategy: "exhaustive", runs: 89 })).toMatchObject({
    runs: 89,
    complete: false,
  });
  expect(await explore(scenario, { runs: 20 })).toMatchObject({ runs: 20, complete: false });
});

test("a scenario may collect its results outside itself", async () => {
  const results = [];
  await expect(
    explore(async (system) => results.push(await increments(system)), { runs: 20 }),
  ).resolves.toBeDefined();
});

test("a seed gives the same trace hash in another process", async () => {
  const options = range(6).map((seed) => ({ seed, faults: { actorCrash: true, delay: true } }));
  const program = `
    import { simulate } from "troupe/testing";
    import { increments } from "./support.js";
    for (const options of ${JSON.stringify(options)})
      console.log((await simulate((system) => increments(system, 4).catch(() => {}), options)).trace_hash);`;
  const cwd = new URL(".", import.meta.url);
  const there = execFileSync(process.execPath, ["--input-type=module", "-e", program], {
    cwd,
    encoding: "utf8",
  });
  const here = await Promise.all(
    options.map((one) => simulate((system) => increments(system, 4).catch(() => {}), one)),
  );
  expect(there.trim().split("\n")).toEqual(here.map((run) => run.trace_hash));
  expect(new Set(here.map((run) => run.trace_hash)).size).toBe(6);
});

test.each([
  { runs: 0 },
  { seed: 1.5 },
  { strategy: "best" },
  { maxSteps: 0 },
  { threads: -1 },
  { faults: true },
  { faults: { crash: true } },
  { faults: { actorCrash: 0.5 } },
  { faults: { delay: -1 } },
  { faults: { limit: 1.5 } },
  { faults: { model: "429" } },
  { faults: { model: ["404"] } },
  { strategy: "exhaustive", faults: { actorCrash: true } },
])("explore refuses %j", async (options) => {
  await expect(explore(increments, options)).rejects.toMatchObject({ code: "bad_option" });
});
