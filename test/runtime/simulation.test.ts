import { deadLetters } from "troupe/runtime";
import { simulate } from "troupe/testing";
import { expect, test } from "vitest";
import { failure, named, ofType, play, range, simulated } from "./hosts.ts";

const race = (system) =>
  play(system, async ({ ask, spawn }) => {
    const [to, ...senders] = range(4).map((n) => spawn(`actor ${n}`));
    await Promise.all(senders.map((sender, n) => ask(sender, "tell", { to, name: "add", payloads: [n] })));
    const seen = await ask(to, "read");
    system.killThread(1);
    return { seen, clock: await ask(to, "clock") };
  });

test("a seed gives the same run and trace_hash every time, and other seeds give other orders", async () => {
  const runAll = () => Promise.all(range(10).map((seed) => simulate(race, { seed })));
  const runs = await runAll();
  expect(await runAll()).toEqual(runs);
  expect(new Set(runs.map((run) => run.trace_hash)).size).toBe(10);
  expect(new Set(runs.map((run) => run.value.seen.join())).size).toBeGreaterThan(1);
});

test("time is virtual", async () => {
  const year = 365 * 24 * 3600 * 1000;
  const { value } = await simulate(async (system) => (await system.sleep(year), new Date(system.now())));
  expect(value.toISOString()).toBe("2031-01-01T00:00:00.000Z");
});

test("a scenario that throws, hangs or never rests fails, with its reason", async () => {
  await expect(simulate(() => Promise.reject(new Error("mine")))).rejects.toThrow("mine");
  await expect(simulate(() => new Promise(() => {}), { seed: 7 })).rejects.toMatchObject({
    code: "deadlock",
    message: expect.stringContaining("seed 7"),
  });
  const endless = async (system) => {
    for (;;) await system.sleep(1);
  };
  await expect(simulate(endless, { maxSteps: 100 })).rejects.toMatchObject({ code: "livelock" });
});

test("killThread fails the thread's asks, reports its mail lost, and restarts its actors uncharged", () =>
  simulated(async ({ system, ask, tell, spawn, hold, lifecycle }) => {
    const events = lifecycle();
    const a = spawn("a", { options: { placement: 1 } });
    await hold(a);
    tell(a, "add", 1);
    const queued = failure(ask(a, "read"));
    for (const _ of range(20)) system.killThread(1);
    expect(await queued).toMatchObject({ code: "thread_died", blame: "other" });
    expect(await ask(a, "read")).toEqual([]);
    expect(events.events.filter(ofType("mail_lost"))).toEqual([{ type: "mail_lost", thread: 1, count: 2 }]);
    expect(events.events.filter(ofType("actor_failed"))).toEqual([]);
  }));

test("close waits for the orphans of a dead thread to clean up", async () => {
  let isClean = false;
  const module = import.meta.url;
  const setup = (ctx) => (ctx.onStop(() => ctx.sleep(100).then(() => (isClean = true))), {});
  const parent = {
    name: "parent",
    module,
    setup: (ctx) => (ctx.spawn({ name: "kid", module, setup }, 0, { placement: 2 }), { ready() {} }),
  };
  await simulate(async (system) => {
    await system.ask(system.spawn(parent, 0, { placement: 1, restart: "temporary" }), "ready");
    system.killThread(1);
    await system.close();
  });
  expect(isClean).toBe(true);
});

test("close waits until mail between workers is accounted for", async () => {
  const module = import.meta.url;
  const actor = (name, setup) => ({ name, module, setup });
  const kid = actor("kid", () => ({}));
  const parent = actor("parent", (ctx) => ({ spawn: () => ctx.spawn(kid, 0, { placement: 2 }) }));
  const mourner = actor("mourner", (ctx, to) => (ctx.onStop(() => ctx.tell(to, "farewell")), {}));
  for (const seed of range(200)) {
    const letters = [];
    const scenario = async (system) => {
      system.subscribe(deadLetters, (letter) => letters.push(letter.message));
      const top = system.spawn(parent, 0, { placement: 1 });
      const gone = await system.ask(top, "spawn");
      await system.stop(top);
      system.spawn(mourner, gone, { placement: 3 });
      await system.close();
    };
    await simulate(scenario, { seed, threads: 3 });
    expect(letters).toEqual(["farewell"]);
  }
});

test("stats count each thread's actors and waiting mail", () =>
  simulated(async ({ system, start, hold, open }) => {
    const { a } = await start("top", { children: named("a"), options: { placement: 1 } });
    await hold(a);
    await system.send(a, "add", 1);
    expect((await system.stats()).slice(1)).toEqual([
      { thread: 1, actors: 1, queued: 0 },
      { thread: 2, actors: 1, queued: 1 },
      { thread: 3, actors: 0, queued: 0 },
    ]);
    open();
  }));
