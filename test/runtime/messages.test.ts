import { createSystem, defineActor, TroupeError } from "troupe/runtime";
import { expect, test } from "vitest";
import { news, probes } from "./actors.js";
import { failure, onEveryHost, play, range, simulated } from "./hosts.ts";

onEveryHost((test) => {
  test("mail keeps its order for each sender, even when it overtakes the actor's birth", async ({
    ask,
    tell,
    spawn,
  }) => {
    const [a, b] = [spawn("a"), spawn("b")];
    const kid = await ask(a, "spawn", { name: "kid" });
    for (const n of range(150)) tell(kid, "add", n);
    await ask(b, "tell", { to: kid, name: "add", payloads: range(150).map(String) });
    await ask(b, "relay", [kid]);
    const seen = await ask(kid, "read");
    expect(seen.filter((item) => typeof item === "number")).toEqual(range(150));
    expect(seen.filter((item) => typeof item === "string")).toEqual(range(150).map(String));
  });

  test("an actor handles one message at a time across await, the most pressing first", async ({
    system,
    ask,
    tell,
    spawn,
    hold,
    open,
  }) => {
    const a = spawn("a");
    await hold(a);
    for (const n of [1, 2])
      for (const priority of ["normal", "high", "urgent"]) tell(a, "add", `${priority} ${n}`, { priority });
    await system.send(a, "add", "last");
    open();
    expect(await ask(a, "read")).toEqual([
      "urgent 1",
      "urgent 2",
      "high 1",
      "high 2",
      "normal 1",
      "normal 2",
      "last",
    ]);
  });

  test("payloads and replies are copies", async ({ ask, tell, spawn }) => {
    const a = spawn("a");
    const list = ["sent"];
    tell(a, "spoil", list);
    list.push("too late");
    (await ask(a, "read")).push("not the actor's");
    expect(await ask(a, "read")).toEqual([["sent", "spoilt"]]);
    expect(list).toEqual(["sent", "too late"]);
  });

  test("maps, sets, dates, bytes, big integers and cycles arrive whole", async ({ ask, spawn }) => {
    const value = {
      map: new Map([[1, new Set(["a"])]]),
      date: new Date(5),
      bytes: Uint8Array.of(1),
      big: 2n ** 70n,
    };
    Object.assign(value, { self: value });
    expect(await ask(spawn("a"), "echo", value)).toEqual(value);
  });

  test("what could not cross a thread fails at the sender, and harms no other mail", async ({
    system,
    ask,
    tell,
    spawn,
  }) => {
    const a = spawn("a");
    const deep = range(600).reduce((inner) => ({ inner }), {});
    tell(a, "add", "before");
    for (const bad of [() => {}, Symbol("s"), { inner: [new URL("file:///")] }, Promise.resolve(), deep]) {
      expect(() => tell(a, "add", bad)).toThrow(/plain data/);
      expect(() => system.publish(news, bad)).toThrow(/plain data/);
      expect(await failure(ask(a, "add", bad))).toMatchObject({ code: "not_sendable" });
    }
    expect(await ask(a, "read")).toEqual(["before"]);
    expect(await failure(ask(a, "unsendable"))).toMatchObject({ code: "not_sendable" });
  });

  test("frozen data that grows a level at a time meets the same limit on depth", async ({ system }) => {
    let list = Object.freeze({});
    expect(() => {
      for (const n of range(600)) system.publish(news, (list = Object.freeze({ n, list })));
    }).toThrow(/nested more than 500/);
  });

  test("an error keeps its name, code, fields, cause and stack", async ({ ask, spawn }) => {
    const cause = new TroupeError("inner", "why", { depth: 2 });
    const sent = Object.assign(new Error("what", { cause }), {
      name: "HttpError",
      code: 418,
      retry: { ms: 5 },
    });
    const error = await failure(ask(spawn("a"), "crash", sent));
    expect(error).toBeInstanceOf(Error);
    expect(error).toMatchObject({
      name: "HttpError",
      message: "what",
      code: 418,
      retry: { ms: 5 },
      stack: sent.stack,
    });
    expect(error.cause).toBeInstanceOf(TroupeError);
    expect(error.cause).toMatchObject({ code: "inner", depth: 2 });
  });

  test("an ask times out, and its late reply is dropped", async ({ ask, spawn, hold, open }) => {
    const a = spawn("a");
    await hold(a);
    const error = await failure(ask(a, "echo", "late", { timeoutMs: 1 }));
    expect(error).toMatchObject({ code: "timeout", message: expect.stringContaining('"echo"') });
    open();
    expect(await ask(a, "echo", "fresh")).toBe("fresh");
  });

  test("a signal calls an ask off, before or after it is sent", async ({ ask, spawn, until }) => {
    const a = spawn("a");
    expect(await failure(ask(a, "add", 1, { signal: AbortSignal.abort("early") }))).toBe("early");
    const controller = new AbortController();
    const asked = failure(ask(a, "later", "gate", { signal: controller.signal }));
    await until("at gate");
    controller.abort("late");
    expect(await asked).toBe("late");
    await until("later aborted");
    expect(await ask(a, "read")).toEqual([]);
  });

  test("a cycle of asks fails at once and names its path", async ({ ask, spawn }) => {
    const [a, b, c] = [spawn("a"), spawn("b"), spawn("c")];
    const error = await ask(a, "relay", [b, c, b]);
    expect(error).toMatchObject({ code: "ask_cycle", path: [b, c, b] });
    expect(error.message).toMatch(/b#\d+ -> c#\d+ -> b#\d+/);
    expect(await ask(a, "relay", [a])).toMatchObject({ code: "ask_cycle", path: [a, a] });
  });

  test("an ask from a task is part of no cycle", async ({ ask, spawn }) => {
    const [a, b] = [spawn("a"), spawn("b")];
    expect(await ask(a, "relayFromTask", [b, a])).toBe("end");
  });

  test("on a full mailbox ask rejects, tell is a dead letter, and send waits its turn", async ({
    system,
    ask,
    tell,
    spawn,
    hold,
    open,
    deadLetters,
  }) => {
    const dead = deadLetters();
    const a = spawn("a", { options: { mailboxLimit: 1 } });
    await hold(a);
    tell(a, "add", "fits");
    const sends = [system.send(a, "add", "first"), system.send(a, "add", "second")];
    expect(await failure(system.send(a, "add", "impatient", { timeoutMs: 1 }))).toMatchObject({
      code: "timeout",
    });
    tell(a, "add", "spills");
    expect(await failure(ask(a, "read"))).toMatchObject({ code: "mailbox_full" });
    expect(await dead.until(1)).toEqual([
      { to: a, message: "add", payload: "spills", reason: "mailbox_full" },
    ]);
    open();
    await Promise.all(sends);
    await system.stop(a);
    expect(dead.events).toHaveLength(1);
  });

  test("waiting sends are handled in order", async ({ system, spawn, hold, open, until, notes }) => {
    const a = spawn("a", { options: { mailboxLimit: 1 } });
    await hold(a);
    await notes();
    const sends = range(5).map((n) => system.send(a, "note", n));
    open();
    await Promise.all([...sends, until(4)]);
    expect(await notes()).toEqual(range(5));
  });

  test("a tell that overflows unheard fails its sender", async ({ system, tell, spawn, hold, open }) => {
    const full = spawn("full", { options: { mailboxLimit: 1 } });
    const sender = spawn("sender", { options: { restart: "temporary" } });
    await hold(full);
    tell(sender, "tell", { to: full, name: "add", payloads: [1, 2] });
    expect(await system.watch(sender)).toMatchObject({ reason: "failed", error: { code: "mailbox_full" } });
    open();
  });

  test("a message with no handler is refused, and the actor goes on", async ({
    ask,
    tell,
    spawn,
    deadLetters,
  }) => {
    const dead = deadLetters();
    const a = spawn("a");
    tell(a, "add", 1);
    tell(a, "misspelt", 2);
    expect(await failure(ask(a, "misspelt"))).toMatchObject({ code: "unknown_message" });
    expect(await dead.until(1)).toMatchObject([{ payload: 2, reason: "unknown_message" }]);
    expect(await ask(a, "read")).toEqual([1]);
  });

  test("a bad option is refused by name", async ({ ask, tell, spawn }) => {
    const bad = {
      placement: 99,
      restart: "always",
      mailboxLimit: 0,
      shutdownMs: NaN,
      backoff: { initialMs: 5, maxMs: 1 },
    };
    for (const [name, value] of Object.entries(bad))
      expect(() => spawn("a", { options: { [name]: value } })).toThrow(name);
    expect(() => spawn("a", { options: { backoff: { initialMs: 1, maxMs: 1, jitter: -1 } } })).toThrow(
      "jitter",
    );
    const a = spawn("a");
    expect(() => tell(a, "add", 1, { priority: "low" })).toThrow("priority");
    expect(await failure(ask(a, "read", undefined, { timeoutMs: -1 }))).toMatchObject({ code: "bad_option" });
  });
});

test("deeply frozen data passes by reference within a thread, and half-frozen data does not", () =>
  simulated(
    async ({ ask, spawn }) => {
      const a = spawn("a");
      const [deep, shallow] = [Object.freeze({ list: Object.freeze([1]) }), Object.freeze({ list: [1] })];
      expect(await ask(a, "echo", deep)).toBe(deep);
      expect((await ask(a, "echo", shallow)).list).not.toBe(shallow.list);
    },
    { threads: 0 },
  ));

test("an ask waits 30 s by default", () =>
  simulated(async ({ system, ask, spawn }) => {
    const began = system.now();
    expect(await failure(ask(spawn("a"), "later", "never"))).toMatchObject({ code: "timeout" });
    expect(system.now() - began).toBe(30_000);
  }));

test("the host's own tell that overflows unheard throws", async () => {
  const system = await createSystem({ threads: 0 });
  await play(system, async ({ tell, spawn }) => {
    const a = spawn("a", { options: { mailboxLimit: 1 } });
    tell(a, "add", 1);
    expect(() => tell(a, "add", 2)).toThrow(/is full/);
  });
  await system.close();
});

test("a bad definition or system is refused when it is made", async () => {
  const good = probes.one_for_one;
  expect(() => defineActor({ ...good, name: "" })).toThrow("name");
  expect(() => defineActor({ ...good, setup: undefined })).toThrow("setup");
  expect(() => defineActor({ ...good, module: new URL(import.meta.url) })).toThrow("module");
  expect(() => defineActor({ ...good, supervision: { strategy: "all_for_one" } })).toThrow("strategy");
  for (const bad of [
    { threads: -1 },
    { threads: 1.5 },
    { watchdogMs: 0 },
    { supervision: { withinMs: NaN } },
  ]) {
    expect(await failure(createSystem(bad))).toMatchObject({ code: "bad_option" });
  }
});
