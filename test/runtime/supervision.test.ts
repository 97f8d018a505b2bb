import { expect, test } from "vitest";
import { Broken } from "./actors.js";
import { failure, named, ofType, onEveryHost, range, simulated } from "./hosts.ts";

const abc = named("a", "b", "c");

onEveryHost((test) => {
  test("children start in order, each ready before the next, and stop in reverse before their parent", async ({
    system,
    ask,
    spawn,
    notes,
  }) => {
    const top = spawn("top", { children: [{ name: "a", children: named("a1", "a2") }, { name: "b" }] });
    await ask(top, "read");
    expect(await notes()).toEqual(["start top", "start a", "start a1", "start a2", "start b"]);
    await system.stop(top);
    expect(await notes()).toEqual(["stop b", "stop a2", "stop a1", "stop a", "stop top"]);
  });

  test("a pool of children spawned after setup stops concurrently", async ({
    system,
    ask,
    spawn,
    open,
    until,
  }) => {
    const top = spawn("top");
    for (const name of ["a", "b", "c"]) await ask(top, "spawn", { name, stopGate: "gate" });
    const exits = Object.values(await ask(top, "kids")).map((kid) => system.watch(kid));
    void system.stop(top);
    await until("at gate", 3);
    open();
    expect(await Promise.all(exits)).toEqual(Array(3).fill({ reason: "shutdown" }));
  });

  test("a child that fails to start stops the earlier ones and fails its parent's start", async ({
    system,
    spawn,
    notes,
  }) => {
    const children = [{ name: "a" }, { name: "b", failingStarts: [1] }, { name: "c" }];
    const exit = await system.watch(spawn("top", { children, options: { restart: "temporary" } }));
    expect(exit).toMatchObject({
      reason: "failed",
      error: { code: "start_failed", cause: { message: "bad start" } },
    });
    expect(await notes()).toEqual(["start top", "start a", "start b", "stop a", "stop top"]);
  });

  const sequels = {
    one_for_one: ["stop b", "start b"],
    one_for_all: ["stop b", "stop d", "stop c", "stop a", "start a", "start b", "start c", "start d"],
    rest_for_one: ["stop b", "stop d", "stop c", "start b", "start c", "start d"],
  };
  for (const [kind, sequel] of Object.entries(sequels)) {
    test(`${kind} answers a crash with: ${sequel.join(", ")}`, async ({ ask, tell, start, until, notes }) => {
      const { b, d } = await start("top", { kind, children: named("a", "b", "c", "d") });
      tell(b, "crash");
      await until(sequel.at(-1));
      await ask(d, "read");
      expect(await notes()).toEqual(sequel);
    });
  }

  const restarting = { permanent: ["quit", "crash"], transient: ["crash"], temporary: [] };
  for (const [restart, causes] of Object.entries(restarting)) {
    for (const [how, reason] of Object.entries({ quit: "normal", crash: "failed", stop: "shutdown" })) {
      const restarts = causes.includes(how);
      test(`a ${restart} child ${restarts ? "restarts" : "stays down"} after a ${how}`, async ({
        system,
        ask,
        tell,
        start,
      }) => {
        const { top, a } = await start("top", { children: [{ name: "a", options: { restart } }] });
        const exit = system.watch(a);
        await ask(top, "add", "undisturbed");
        tell(a, "add", "old state");
        if (how === "stop") await system.stop(a);
        else tell(a, how);
        if (restarts) expect(await ask(a, "read")).toEqual([]);
        else expect(await exit).toMatchObject({ reason });
        expect(await ask(top, "read")).toEqual(["undisturbed"]);
      });
    }
  }

  test("a temporary child stays down when stopped for a sibling, and its own crash restarts nobody", async ({
    system,
    ask,
    tell,
    start,
    notes,
  }) => {
    const options = { restart: "temporary" };
    const { a, b, c } = await start("top", {
      kind: "one_for_all",
      children: [{ name: "a" }, { name: "b", options }, { name: "c", options }],
    });
    tell(c, "crash");
    await system.watch(c);
    tell(a, "crash");
    await ask(a, "read");
    expect(await notes()).toEqual(["stop c", "stop a", "stop b", "start a"]);
    expect(await failure(ask(b, "read"))).toMatchObject({ code: "actor_stopped" });
  });

  for (const kind of ["strict", "strict_all"]) {
    test(`${kind}: children share one allowance, a restart counts once, and one too many fails the parent`, async ({
      system,
      ask,
      start,
      until,
      notes,
    }) => {
      const { top, a, b, c } = await start("top", { kind, children: abc, options: { restart: "temporary" } });
      for (const child of [a, b]) {
        await failure(ask(child, "crash"));
        await until(kind === "strict" ? `start ${child.name}` : "start c");
        await ask(c, "read");
        await notes();
      }
      await failure(ask(b, "crash"));
      const error = { code: "restart_limit", actor: b, cause: { message: "boom" } };
      expect(await system.watch(top)).toMatchObject({ reason: "failed", error });
      expect(await notes()).toEqual(["stop b", "stop c", "stop a", "stop top"]);
    });
  }

  test("restarts that fail spend the allowance", async ({ system, tell, spawn, ask, notes }) => {
    const children = [{ name: "a", failingStarts: [2, 3, 4] }];
    const top = spawn("top", { kind: "strict", children, options: { restart: "temporary" } });
    tell((await ask(top, "kids")).a, "crash");
    expect(await system.watch(top)).toMatchObject({ error: { code: "restart_limit" } });
    expect((await notes()).filter((note) => note === "start a")).toHaveLength(3);
  });

  test("a stop gets through to a parent whose child fails to start without end", async ({
    system,
    ask,
    spawn,
    until,
  }) => {
    const top = spawn("top", { kind: "tireless" });
    await ask(top, "spawn", { name: "a", failingStarts: range(10_000) });
    await until("start a", 15);
    await system.stop(top);
  });

  test("giving up escalates, and the restarted parent has only the children of its setup", async ({
    ask,
    tell,
    start,
    until,
  }) => {
    const { middle } = await start("top", {
      children: [{ name: "middle", kind: "strict", children: named("a") }],
    });
    const extra = await ask(middle, "spawn", { name: "extra" });
    const { a } = await ask(middle, "kids");
    for (const _ of range(3)) tell(a, "crash");
    await until("start middle");
    const kids = await ask(middle, "kids");
    expect(Object.keys(kids)).toEqual(["a"]);
    expect(kids.a).not.toEqual(a);
    for (const old of [a, extra])
      expect(await failure(ask(old, "read"))).toMatchObject({ code: "actor_stopped" });
  });

  test("a restart stops the children first, and runs setup again", async ({ ask, tell, start, notes }) => {
    const { top } = await start("top", { children: named("a") });
    tell(top, "crash");
    await ask(top, "read");
    expect(await notes()).toEqual(["stop a", "stop top", "start top", "start a"]);
  });

  test("a restart keeps the reference and the mail, but not the state or the message that crashed", async ({
    ask,
    tell,
    start,
    notes,
    lifecycle,
  }) => {
    const { a } = await start("a");
    const events = lifecycle();
    tell(a, "add", "lost");
    const crashed = failure(ask(a, "crash"));
    tell(a, "note", 1);
    tell(a, "crash");
    tell(a, "add", "kept");
    expect(await ask(a, "read")).toEqual(["kept"]);
    expect(await crashed).toMatchObject({ message: "boom" });
    expect(await notes()).toEqual(["stop a", "start a", 1, "stop a", "start a"]);
    expect((await events.until(4)).slice(0, 2)).toMatchObject([
      { type: "actor_failed", actor: a, error: { message: "boom" } },
      { type: "actor_restarting", actor: a, delay_ms: 0 },
    ]);
  });

  test("mail waits while an actor starts or cleans up", async ({ system, ask, tell, spawn, open, until }) => {
    const a = spawn("a", { startGate: "in", stopGate: "out" });
    await until("at in");
    await system.send(a, "note", "sent while starting");
    open("in");
    await until("sent while starting");
    tell(a, "crash");
    await until("at out");
    await system.send(a, "add", "sent while closing");
    open("out");
    expect(await ask(a, "read")).toEqual(["sent while closing"]);
  });

  test("mail waits during a backoff, within its bound, and a stop ends the wait", async ({
    system,
    ask,
    tell,
    spawn,
    lifecycle,
    deadLetters,
  }) => {
    const [events, dead] = [lifecycle(), deadLetters()];
    const a = spawn("a", { options: { mailboxLimit: 1, backoff: { initialMs: 1e9, maxMs: 1e9 } } });
    tell(a, "crash");
    await events.until(1, ofType("actor_restarting"));
    tell(a, "add", 1);
    expect(await failure(ask(a, "read"))).toMatchObject({ code: "mailbox_full" });
    await system.stop(a);
    expect(await dead.until(1)).toMatchObject([{ payload: 1, reason: "actor_stopped" }]);
  });

  test("a setup that fails leaves no zombie, and its askers learn why", async ({ system, ask }) => {
    for (const [how, why] of Object.entries({
      throw: "bad start",
      "return nothing": "must return an object",
    })) {
      const error = await failure(ask(system.spawn(Broken, how, { restart: "temporary" }), "read"));
      expect(error).toMatchObject({ code: "actor_stopped", message: expect.stringContaining(why) });
    }
  });
});

test("each root has its own allowance, of 10 restarts in a sliding 5 s", () =>
  simulated(async ({ system, ask, tell, spawn }) => {
    const [a, b] = [spawn("a"), spawn("b")];
    const crash = (ref, times) => (range(times).forEach(() => tell(ref, "crash")), ask(ref, "echo", "alive"));
    await Promise.all([crash(a, 5), crash(b, 10)]);
    await system.sleep(4999);
    await crash(a, 5);
    expect(await failure(crash(b, 1))).toMatchObject({ cause: { code: "restart_limit" } });
    await system.sleep(1);
    await crash(a, 5);
    expect(await failure(crash(a, 1))).toMatchObject({ cause: { code: "restart_limit" } });
  }));

test.each(["one_for_one", "one_for_all"])(
  "%s: backoff doubles to its cap, adds jitter, and resets after a quiet spell",
  (kind) =>
    simulated(async ({ system, ask, tell, start }) => {
      const { a } = await start("top", {
        kind,
        children: [{ name: "a", options: { backoff: { initialMs: 1000, maxMs: 4000 } } }],
      });
      const expectDelay = async (ms) => {
        const began = system.now();
        tell(a, "crash");
        await ask(a, "read");
        expect(system.now() - began).toBeGreaterThan(ms);
        expect(system.now() - began).toBeLessThanOrEqual(ms * 1.2);
      };
      for (const ms of [1000, 2000, 4000, 4000]) await expectDelay(ms);
      await system.sleep(8001);
      await expectDelay(1000);
    }),
);
