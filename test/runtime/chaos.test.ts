import fc from "fast-check";
import { deadLetters, defineActor, lifecycle } from "troupe/runtime";
import { simulate } from "troupe/testing";
import { expect, test } from "vitest";

// For a long search: CHAOS_RUNS=100000 CHAOS_SEED=7 npm run chaos
const numRuns = Number(process.env.CHAOS_RUNS ?? 300);
const seed = Number(process.env.CHAOS_SEED ?? 1);

const STRATEGIES = ["one_for_one", "one_for_all", "rest_for_one"];
const PRIORITIES = ["normal", "high", "urgent"];

const options = fc.record({
  placement: fc.nat(3),
  restart: fc.constantFrom("transient", "permanent", "temporary"),
  mailboxLimit: fc.constantFrom(1000, 1000, 2),
  backoff: fc.constantFrom(undefined, undefined, { initialMs: 5, maxMs: 20 }),
  shutdownMs: fc.constantFrom(5000, 3),
});
const tree = (depth) =>
  fc.record({
    strategy: fc.constantFrom(...STRATEGIES),
    options,
    startMs: fc.constantFrom(0, 0, 4),
    stopMs: fc.constantFrom(0, 0, 4),
    children: depth === 0 ? fc.constant([]) : fc.array(tree(depth - 1), { maxLength: 3 }),
  });
const step = fc.record({
  verb: fc.constantFrom("tell", "tell", "tell", "ask", "ask", "send", "stop", "kill", "pause", "pause"),
  deed: fc.constantFrom(
    "work",
    "work",
    "slow",
    "later",
    "forward",
    "consult",
    "crash",
    "quit",
    "spawn",
    "stop",
  ),
  priority: fc.constantFrom("normal", ...PRIORITIES),
  target: fc.nat(40),
  other: fc.nat(40),
});

/** Plays the steps, and gives back all that happened. The simulator has one real thread, so the actors write it directly. */
async function run({ roots, steps, kills, seed }) {
  const refs = [];
  const letters = [];
  const lives = new Set();
  const calls = new Set();
  const deaths = [0, 0, 0, 0];
  const faults = [];
  let lost = 0;

  const pick = (index) => refs[index % refs.length];
  const track = (promise) => {
    calls.add(promise);
    return promise.finally(() => calls.delete(promise));
  };
  const post = (sender, from, verb, to, { deed, priority, other }) => {
    const letter = { from, verb, to: to.id, priority, handled: 0, dead: 0, isSenderAlive: sender.isAlive };
    const call = sender.via[verb](
      to,
      "do",
      { id: letters.push(letter) - 1, deed, other },
      { priority, timeoutMs: from === "host" && verb === "ask" ? Infinity : 50 },
    );
    return call?.then(
      () => (letter.outcome = "resolved"),
      (error) => (letter.outcome = error.code ?? "crashed"),
    );
  };
  const lastHandled = new Map();

  async function setup(ctx, { startMs, stopMs, children }) {
    const { id, thread } = ctx.self;
    const epoch = deaths[thread];
    const life = { id, isAlive: () => deaths[thread] === epoch, via: ctx };
    if ([...lives].some((other) => other.id === id && other.isAlive())) faults.push(`${id} lives twice`);
    lives.add(life);
    ctx.onStop(() => (lives.delete(life), stopMs && ctx.sleep(stopMs)));
    children.forEach((child) => spawn(ctx, child));
    if (startMs) await ctx.sleep(startMs);
    const deeds = {
      work() {},
      slow: () => ctx.sleep(5),
      later: () => ctx.later((task) => task.sleep(5)),
      forward: (other) => post(life, id, "tell", pick(other), { deed: "work", priority: "normal" }),
      consult: (other) =>
        post(life, id, "ask", pick(other), {
          deed: other % 2 ? "slow" : "consult",
          priority: "normal",
          other: other + 1,
        }),
      crash: () => Promise.reject(new Error("boom")),
      quit: () => ctx.stop(),
      spawn: (other) =>
        void spawn(ctx, { strategy: "one_for_one", options: { placement: other % 4 }, children: [] }),
      stop: (other) => void ctx.stop(pick(other)),
    };
    return {
      do({ id: number, deed, other }) {
        const letter = letters[number];
        letter.handled++;
        const lane = `${letter.from} ${id} ${letter.priority}`;
        if (lastHandled.get(lane) > number) faults.push(`letter ${number} was overtaken`);
        lastHandled.set(lane, number);
        return deeds[deed](other);
      },
    };
  }
  const definitions = Object.fromEntries(
    STRATEGIES.map((strategy) => [
      strategy,
      defineActor({
        name: strategy,
        module: import.meta.url,
        supervision: { strategy, maxRestarts: 2 },
        setup,
      }),
    ]),
  );
  const spawn = (parent, node) => refs.push(parent.spawn(definitions[node.strategy], node, node.options));

  const scenario = async (system) => {
    system.subscribe(deadLetters, ({ payload }) => letters[payload.id].dead++);
    system.subscribe(lifecycle, (event) => (lost += event.type === "mail_lost" ? event.count : 0));
    const host = { via: system, isAlive: () => true };
    roots.forEach((root) => spawn(system, root));
    for (const step of steps) {
      const { verb, target, other } = step;
      if (verb === "stop") void track(system.stop(pick(target)));
      else if (verb === "pause")
        await (other % 2
          ? system.sleep(target % 8)
          : post(host, "host", "send", pick(target), { ...step, deed: "work" }));
      else if (verb !== "kill") void track(Promise.resolve(post(host, "host", verb, pick(target), step)));
      else if (kills) {
        deaths[1 + (target % 3)]++;
        system.killThread(1 + (target % 3));
      }
    }
    for (const ref of refs) void track(system.watch(ref));
    await system.close();
  };
  await simulate(scenario, { seed, threads: 3 });
  return { letters, lives, calls, faults, lost };
}

test(
  "under random trees, mail, stops, crashes and thread kills, nothing vanishes, hangs or is left behind",
  { timeout: 0 },
  () =>
    fc.assert(
      fc.asyncProperty(
        fc.record({
          roots: fc.array(tree(2), { minLength: 1, maxLength: 2 }),
          steps: fc.array(step, { maxLength: 60, size: "max" }),
          kills: fc.boolean(),
          seed: fc.nat(),
        }),
        async (plot) => {
          const { letters, lives, calls, faults, lost } = await run(plot);
          expect(faults).toEqual([]);
          expect(calls.size, "calls that never settled").toBe(0);
          expect(
            [...lives].filter((life) => life.isAlive()),
            "actors left after close",
          ).toEqual([]);
          expect(
            letters.filter(({ handled, dead }) => handled + dead > 1),
            "delivered twice",
          ).toEqual([]);

          const standing = letters.filter((letter) => letter.isSenderAlive());
          const asks = standing.filter(({ verb }) => verb === "ask");
          expect(
            asks.filter(({ outcome, handled }) => !outcome || (outcome === "resolved" && !handled)),
          ).toEqual([]);
          const missing = standing.filter(
            ({ verb, outcome, handled, dead }) =>
              (verb === "tell" || outcome === "resolved") && handled + dead === 0,
          );
          expect(missing.length, "mail that vanished unreported").toBeLessThanOrEqual(lost);
          if (!plot.kills) expect(lost).toBe(0);
        },
      ),
      { numRuns, seed },
    ),
);
