import { createSystem, deadLetters } from "troupe/runtime";
import { simulate } from "troupe/testing";
import { expect, test } from "vitest";
import { news, probes, Stage } from "./actors.js";
import { failure, named, onEveryHost, range, simulated } from "./hosts.ts";

onEveryHost((test) => {
  test("stop first drains earlier mail, and is final even for a permanent child", async ({
    system,
    ask,
    tell,
    start,
    notes,
  }) => {
    const { top, a } = await start("top", { children: [{ name: "a", options: { restart: "permanent" } }] });
    for (const n of range(3)) tell(a, "note", n);
    await system.stop(a);
    await ask(top, "read");
    expect(await notes()).toEqual([0, 1, 2, "stop a"]);
    await system.stop(a);
  });

  test("mail for a stopped actor is refused or becomes a dead letter", async ({
    system,
    ask,
    tell,
    start,
    deadLetters,
  }) => {
    const { a } = await start("top", { children: named("a") });
    const dead = deadLetters();
    await system.stop(a);
    tell(a, "add", 1);
    expect(await failure(ask(a, "read"))).toMatchObject({ code: "actor_stopped" });
    expect(await dead.until(1)).toEqual([{ to: a, message: "add", payload: 1, reason: "actor_stopped" }]);
    expect(await failure(system.send(a, "add", 2))).toMatchObject({ code: "actor_stopped" });
  });

  test("a stopping actor refuses new mail at once", async ({ system, ask, spawn, hold, open }) => {
    const a = spawn("a");
    await hold(a);
    const stopped = system.stop(a);
    expect(await failure(ask(a, "read"))).toMatchObject({ code: "actor_stopped" });
    open();
    await stopped;
  });

  test("an actor that has stopped itself handles nothing more, though another stops it too", async ({
    system,
    ask,
    tell,
    spawn,
    open,
    until,
    notes,
  }) => {
    const a = spawn("a");
    system.subscribe(deadLetters, () => {});
    tell(a, "quitAndHold", "gate");
    const queued = failure(ask(a, "note", "too late"));
    await until("at gate");
    const exit = system.watch(a);
    void system.stop(a);
    await system.send(a, "add").catch(() => {});
    open();
    expect(await exit).toEqual({ reason: "normal" });
    expect(await queued).toMatchObject({ code: "actor_stopped" });
    expect(await notes()).not.toContain("too late");
  });

  test("when an actor fails for good, all that waits on it is settled at once", async ({
    system,
    ask,
    tell,
    spawn,
    open,
    until,
    deadLetters,
  }) => {
    const dead = deadLetters();
    const a = spawn("a", { options: { restart: "temporary", mailboxLimit: 2 } });
    const running = failure(ask(a, "crashLater", "gate"));
    await until("at gate");
    tell(a, "add", 1);
    const queued = failure(ask(a, "read"));
    const parked = failure(system.send(a, "add", 2));
    await failure(ask(a, "read"));
    open();
    expect(await running).toMatchObject({ message: "boom" });
    for (const error of [await queued, await parked, await failure(ask(a, "read"))]) {
      expect(error).toMatchObject({ code: "actor_stopped", cause: { message: "boom" } });
    }
    expect(await dead.until(1)).toMatchObject([{ payload: 1 }]);
  });

  test("an actor that outstays its shutdownMs is killed", async ({ system, ask, spawn }) => {
    const a = spawn("a", { options: { shutdownMs: 0 } });
    const asked = failure(ask(a, "hold", "never"));
    const exit = system.watch(a);
    await system.stop(a);
    expect(await exit).toEqual({ reason: "killed" });
    expect(await asked).toMatchObject({ code: "actor_stopped" });
  });

  test("an onStop hook that hangs is cut short, and one that throws is a failure", async ({
    system,
    start,
  }) => {
    const { a } = await start("a", { stopGate: "never", options: { shutdownMs: 0 } });
    const { b } = await start("b", { failsToStop: true });
    const exits = Promise.all([system.watch(a), system.watch(b)]);
    await Promise.all([system.stop(a), system.stop(b)]);
    expect(await exits).toMatchObject([
      { reason: "killed" },
      { reason: "failed", error: { message: "bad stop" } },
    ]);
  });

  test("a watcher hears of the final end only, and after the actor's last mail", async ({
    ask,
    tell,
    start,
    spawn,
    until,
  }) => {
    const { a } = await start("top", { children: named("a") });
    const watchers = [spawn("w1"), spawn("w2"), spawn("w3")];
    for (const watcher of watchers) await ask(watcher, "watch", a);
    tell(a, "crash");
    for (const to of watchers) tell(a, "tell", { to, name: "add", payloads: range(20) });
    tell(a, "quit");
    await until("saw normal", 3);
    for (const watcher of watchers) expect(await ask(watcher, "read")).toEqual([...range(20), "normal"]);
  });

  test("watching an actor that has ended says that it is gone", async ({ system, spawn }) => {
    const a = spawn("a");
    await system.stop(a);
    expect(await system.watch(a)).toEqual({ reason: "gone" });
  });

  test("a watcher with no listener fails too, and a cancelled watch is silent", async ({
    system,
    ask,
    spawn,
  }) => {
    const [a, linked, deaf] = [
      spawn("a"),
      spawn("linked", { options: { restart: "temporary" } }),
      spawn("deaf"),
    ];
    await Promise.all([ask(linked, "link", a), ask(deaf, "watch", a), ask(deaf, "cancel")]);
    await system.stop(a);
    expect(await system.watch(linked)).toMatchObject({
      reason: "failed",
      error: { code: "actor_stopped", actor: a },
    });
    expect(await ask(deaf, "read")).toEqual([]);
  });

  test("an actor may stop any other, or itself by reference", async ({
    system,
    ask,
    start,
    spawn,
    notes,
  }) => {
    const b = spawn("b");
    const { a } = await start("top", { children: named("a") });
    await ask(b, "stop", a);
    expect(await notes()).toContain("stop a");
    const exit = system.watch(b);
    await ask(b, "stop", b);
    expect(await exit).toEqual({ reason: "shutdown" });
  });
});

test("a stop may take 5 s by default, and what the killed handler still sends is ignored", () =>
  simulated(async ({ system, ask, tell, spawn }) => {
    const b = spawn("b");
    const bare = {
      name: "bare",
      setup: (ctx) => ({ wait: () => ctx.sleep(1e9).catch(() => ctx.tell(b, "add", 1)) }),
    };
    const a = system.spawn(bare);
    tell(a, "wait");
    const began = system.now();
    await system.stop(a);
    expect(system.now() - began).toBe(5000);
    expect(await ask(b, "read")).toEqual([]);
  }));

test("a parent waits for its children for longer than its own shutdownMs", () =>
  simulated(async ({ system, start, hold }) => {
    const { top, a } = await start("top", { children: named("a"), options: { shutdownMs: 10 } });
    await hold(a, "never");
    const exits = Promise.all([system.watch(top), system.watch(a)]);
    await system.stop(top);
    expect(await exits).toEqual([{ reason: "shutdown" }, { reason: "killed" }]);
  }));

const closers = {
  local: async (scenario) => scenario(await createSystem({ threads: 0 })),
  threaded: async (scenario) => scenario(await createSystem({ threads: 2 })),
  async simulated(scenario) {
    for (const seed of range(20)) await simulate(scenario, { seed });
  },
};

test.each(Object.keys(closers))(
  "%s: close drains mail, stops the newest root first, then refuses all",
  (host) =>
    closers[host](async (system) => {
      const notes = [];
      const setup = (ctx) => ({ ...Stage.setup(ctx), note: (text) => void notes.push(text) });
      const argument = { stage: system.spawn({ name: "stage", setup }), threads: system.threads };
      const old = system.spawn(probes.strict, argument, { name: "old" });
      const young = system.spawn(
        probes.one_for_one,
        { ...argument, children: named("kid") },
        { name: "young" },
      );
      const { kid } = await system.ask(young, "kids");
      const unanswered = failure(system.ask(old, "later", "never"));
      const asleep = failure(system.sleep(1e9));
      for (const n of range(20)) system.tell(kid, "note", n);

      const closed = system.close();
      expect(() => system.spawn(Stage)).toThrow("closed");
      await Promise.all([closed, system.close(), system.stop(kid)]);
      expect(notes.slice(3)).toEqual([...range(20), "stop kid", "stop young", "later aborted", "stop old"]);
      expect(await unanswered).toMatchObject({ code: "actor_stopped" });
      expect(await asleep).toMatchObject({ code: "cancelled" });
      expect(await failure(system.ask(old, "read"))).toMatchObject({ code: "system_closed" });
      expect(() => system.tell(old, "read")).toThrow("closed");
      expect(() => system.publish(news, 1)).toThrow("closed");
      expect(await system.watch(kid)).toEqual({ reason: "gone" });
    }),
);
