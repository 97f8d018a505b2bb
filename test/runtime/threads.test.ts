import { createSystem } from "troupe/runtime";
import { afterAll, describe, expect, test } from "vitest";
import { Broken } from "./actors.js";
import { failure, ofType, play, range } from "./hosts.ts";

// Long enough that a starved thread is not taken for a spinning one.
const WATCHDOG_MS = 2000;
const on = (placement, options) => ({ options: { placement, ...options } });
const temporary = { restart: "temporary" };

async function alone(options, scenario) {
  const system = await createSystem({ threads: 2, ...options });
  try {
    await play(system, scenario);
  } finally {
    await system.close();
  }
}

describe("on shared threads", () => {
  let shared;
  afterAll(async () => (await shared)?.close());
  const withThreads = (title, scenario) =>
    test(title, async () =>
      play(await (shared ??= createSystem({ threads: 3, reservedThreads: 1 })), scenario),
    );

  withThreads(
    "the pool takes roots in turn, and a reserved thread only what is placed on it",
    ({ system, spawn }) => {
      expect(new Set(range(6).map(() => spawn("a").thread))).toEqual(new Set([1, 2, 3]));
      expect(system.reservedThreads).toEqual([4]);
      expect([spawn("a", on(4)).thread, spawn("a", on("local")).thread]).toEqual([4, 0]);
    },
  );

  withThreads("a busy thread, the host too, serves its timers and I/O", async ({ ask, spawn }) => {
    for (const thread of [0, 1]) expect(await ask(spawn("a", on(thread)), "workWhileBusy")).toBe("served");
  });

  withThreads(
    "an exit fails the thread's asks, charges the culprit alone, and reports its mail lost",
    async ({ system, ask, tell, start, hold, open, lifecycle }) => {
      const { culprit } = await start("culprit", on(1, temporary));
      const { neighbour } = await start("neighbour", on(1));
      const { stranger } = await start("stranger", on(2));
      const events = lifecycle();
      tell(stranger, "add", "kept");
      await hold(neighbour);
      for (const n of range(3)) tell(neighbour, "add", n);
      const queued = failure(ask(neighbour, "read"));

      expect(await failure(ask(culprit, "fault", "exit"))).toMatchObject({
        code: "thread_died",
        thread: 1,
        blame: "this",
      });
      expect(await queued).toMatchObject({ code: "thread_died", blame: "other" });
      expect(await system.watch(culprit)).toMatchObject({ reason: "failed" });
      open();
      expect(await ask(neighbour, "read")).toEqual([]);
      expect(await ask(stranger, "read")).toEqual(["kept"]);
      expect(events.events).toMatchObject([
        { type: "thread_died", thread: 1 },
        { type: "mail_lost", thread: 1, count: 4 },
        { type: "actor_failed", actor: culprit },
        { type: "actor_restarting", actor: neighbour },
      ]);
    },
  );

  withThreads("two threads that die at once are both replaced, and linked again", async ({ ask, start }) => {
    const [{ a }, { b }, { c }] = [await start("a", on(1)), await start("b", on(2)), await start("c", on(3))];
    const arrived = new Int32Array(new SharedArrayBuffer(4));
    const errors = await Promise.all([a, b].map((ref) => failure(ask(ref, "exitTogether", arrived))));
    expect(errors).toMatchObject([
      { thread: 1, blame: "this" },
      { thread: 2, blame: "this" },
    ]);
    expect(await ask(a, "relay", [b, c])).toBe("end");
    expect(await ask(c, "relay", [b, a])).toBe("end");
  });

  withThreads(
    "a replacement comes up though another thread dies while it waits to",
    async ({ system, ask, start, lifecycle }) => {
      const [{ a }, { b }] = [await start("a", on(1)), await start("b", on(2))];
      const { events } = lifecycle();
      system.killThread(1);
      system.killThread(2);
      await Promise.all([ask(a, "read"), ask(b, "read")]);
      expect(await ask(a, "relay", [b])).toBe("end");
      expect(events.filter(ofType("thread_died"))).toHaveLength(2);
    },
  );

  withThreads("a thread killed again before it is up is replaced again", async ({ system, ask, start }) => {
    const { a } = await start("a", on(1));
    for (const _ of range(12)) system.killThread(1);
    expect(await ask(a, "echo", "back")).toBe("back");
    expect(() => system.killThread(0)).toThrow("worker");
  });

  withThreads(
    "when a parent's thread dies its descendants stop, and setup makes new ones",
    async ({ system, ask, start, until }) => {
      const { top, kid } = await start("top", {
        ...on(1),
        children: [{ name: "kid", children: [{ name: "grandkid" }] }],
      });
      const exit = system.watch(kid);
      await failure(ask(top, "fault", "exit"));
      await Promise.all([until("stop grandkid"), until("stop kid")]);
      expect(await exit).toMatchObject({ reason: "lost" });
      const fresh = await ask(top, "kids");
      expect(fresh.kid).not.toEqual(kid);
      expect(await ask(fresh.kid, "echo", "new")).toBe("new");
      expect(await failure(ask(kid, "read"))).toMatchObject({ code: "actor_stopped" });
    },
  );

  withThreads(
    "a parent on a worker restarts a child whose thread dies, behind the same reference",
    async ({ ask, start }) => {
      const { top, kid } = await start("top", { ...on(1), children: [{ name: "kid" }] });
      await ask(top, "add", "kept");
      await failure(ask(kid, "fault", "exit"));
      expect(await ask(kid, "echo", "back")).toBe("back");
      expect(await ask(top, "read")).toEqual(["kept"]);
    },
  );

  withThreads(
    "an ancestor that dies with the culprit is charged in its place",
    async ({ system, ask, start }) => {
      const { top, near } = await start("top", {
        ...on(1, temporary),
        children: [{ name: "near", ...on("local") }],
      });
      expect(await failure(ask(near, "fault", "exit"))).toMatchObject({ blame: "this" });
      expect(await system.watch(top)).toMatchObject({ reason: "failed" });

      const { root, away } = await start("root", {
        ...on(1, temporary),
        children: [{ name: "away", children: [{ name: "back", ...on(1) }] }],
      });
      await failure(ask((await ask(away, "kids")).back, "fault", "exit"));
      expect(await system.watch(root)).toMatchObject({ reason: "failed" });
    },
  );

  withThreads("a setup that ends its thread is charged at its first start", async ({ system }) => {
    const exit = await system.watch(system.spawn(Broken, "exit", { placement: 4, ...temporary }));
    expect(exit).toMatchObject({ reason: "failed", error: { code: "thread_died", blame: "this" } });
  });

  for (const how of ["throw", "throw null", "reject"]) {
    withThreads(
      `a stray ${how} charges nobody, and is pinned on its cause when it comes again`,
      async ({ system, ask, start, lifecycle }) => {
        // A new thread is under no watch, whatever earlier tests did.
        system.killThread(1);
        const [{ culprit }, { neighbour }] = [await start("culprit", on(1)), await start("neighbour", on(1))];
        const { events } = lifecycle();
        expect(await failure(ask(culprit, "fault", how))).toMatchObject({
          code: "thread_died",
          blame: "other",
        });
        await ask(neighbour, "read");
        expect(events.filter(ofType("actor_failed"))).toEqual([]);

        expect(await failure(ask(culprit, "fault", how))).toMatchObject({
          code: "thread_died",
          blame: "this",
        });
        await ask(neighbour, "read");
        expect(events.filter(ofType("actor_failed"))).toMatchObject([{ actor: culprit }]);
      },
    );
  }
});

test("a spin is ended by the watchdog and pinned on its ask, while the other threads go on", () =>
  alone({ watchdogMs: WATCHDOG_MS }, async ({ system, ask, start }) => {
    const [{ a }, { b }] = [await start("a", on(1)), await start("b", on(2))];
    const spun = failure(ask(a, "fault", "spin"));
    expect(await ask(b, "echo", "meanwhile")).toBe("meanwhile");
    const stats = failure(system.stats());
    expect(await spun).toMatchObject({
      blame: "this",
      message: expect.stringMatching(/running a#\d+.*spinning/),
    });
    await stats;
    expect(await ask(a, "echo", "back")).toBe("back");
  }));

test("a spin after an await charges nobody, and is pinned on its cause when it comes again", () =>
  alone({ watchdogMs: WATCHDOG_MS }, async ({ ask, start, open }) => {
    const [{ a }, { b }] = [await start("a", on(1)), await start("b", on(1))];
    open();
    for (const blame of ["other", "this"]) {
      const suspect = failure(ask(b, "hold", "never"));
      expect(await failure(ask(a, "faultLater", { how: "spin", gate: "gate" }))).toMatchObject({ blame });
      expect(await suspect).toMatchObject({ code: "thread_died", blame: "other" });
    }
  }));

test("with closeWatch, a fault after an await is pinned on its cause the first time", () =>
  alone({}, async ({ ask, spawn, open }) => {
    open();
    const fault = ask(spawn("a", { kind: "watched" }), "faultLater", { how: "exit", gate: "gate" });
    expect(await failure(fault)).toMatchObject({ blame: "this" });
  }));

test("a root that keeps ending its thread runs out of restarts, and its neighbour does not", () =>
  alone({ supervision: { maxRestarts: 1, withinMs: 600_000 } }, async ({ system, ask, start }) => {
    const { neighbour } = await start("neighbour", on(1));
    const exit = await system.watch(system.spawn(Broken, "exit", { placement: 1 }));
    expect(exit).toMatchObject({ error: { code: "restart_limit", cause: { code: "thread_died" } } });
    expect(await ask(neighbour, "echo", "alive")).toBe("alive");
  }));

test("a call to a worker that is open at close still settles", async () => {
  const system = await createSystem({ threads: 1 });
  const calls = [];
  const closed = system.close();
  const keepAsking = () => calls.push(system.stats().then(keepAsking, (error) => error.code));
  keepAsking();
  await closed;
  expect(await calls.at(-1)).toBe("system_closed");
});
