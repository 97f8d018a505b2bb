import { expect, test } from "vitest";
import { news } from "./actors.js";
import { failure, onEveryHost, simulated } from "./hosts.ts";

onEveryHost((test) => {
  test("timers fire as messages, once or again and again", async ({ ask, spawn, until }) => {
    const a = spawn("a");
    await ask(a, "after", { ms: 1, text: "rang" });
    await ask(a, "every", { ms: 1 });
    await Promise.all([until("rang"), until("tick", 3)]);
  });

  test("a cancel holds even when the timer's message is already queued", async ({
    ask,
    tell,
    spawn,
    open,
  }) => {
    const a = spawn("a");
    open();
    await ask(a, "afterThenCancel", "gate");
    tell(a, "add", "after");
    expect(await ask(a, "read")).toEqual(["after"]);
  });

  test("an actor goes on while its task runs, and gets the result as a message", async ({
    ask,
    spawn,
    open,
    until,
  }) => {
    const a = spawn("a");
    await ask(a, "task", "gate");
    expect(await ask(a, "echo", "free")).toBe("free");
    open();
    await until("task done");
  });

  for (const how of ["cancel", "crash", "quit"]) {
    test(`a task is aborted by a ${how}, and its result never comes`, async ({
      system,
      ask,
      tell,
      spawn,
      open,
      until,
      notes,
    }) => {
      const a = spawn("a");
      await ask(a, "task", "gate");
      tell(a, how);
      await until("task aborted");
      open();
      await system.stop(a);
      expect(await notes()).not.toContain("task done");
    });
  }

  test("a task's failure is its actor's, unless the actor handles it", async ({
    system,
    tell,
    spawn,
    until,
  }) => {
    const a = spawn("a", { options: { restart: "temporary" } });
    tell(a, "failingTask", true);
    await until("bad task");
    tell(a, "failingTask", false);
    expect(await system.watch(a)).toMatchObject({ reason: "failed", error: { message: "bad task" } });
  });

  test("a task's open asks end with it", async ({ ask, spawn, open, until }) => {
    const raced = ask(spawn("a"), "race", spawn("b"));
    await until("at never");
    open("winner");
    await raced;
    await until("later aborted");
  });

  test("an actor's open asks and sleeps end with it, and raise no unhandled rejection", async ({
    system,
    ask,
    spawn,
    until,
  }) => {
    const a = spawn("a");
    await ask(a, "askAndForget", { to: spawn("b"), name: "later", payload: "never" });
    await ask(a, "sleepAndForget");
    await until("at never");
    await system.stop(a);
    await until("later aborted");
  });

  test("a later reply leaves the mailbox free, and its failure is the asker's alone", async ({
    ask,
    tell,
    spawn,
    open,
  }) => {
    const a = spawn("a");
    const answer = ask(a, "later", "gate");
    tell(a, "add", 1);
    expect(await failure(ask(a, "failLater"))).toMatchObject({ message: "bad answer" });
    expect(await ask(a, "read")).toEqual([1]);
    open();
    expect(await answer).toBe("answer");
  });

  test("a later reply fails as soon as its actor crashes", async ({ ask, tell, spawn }) => {
    const a = spawn("a");
    const answer = failure(ask(a, "later", "never"));
    tell(a, "crash");
    expect(await answer).toMatchObject({ code: "actor_stopped" });
  });

  test("a topic reaches actors and the host on every thread, in the publisher's order", async ({
    ask,
    spawn,
    until,
    notes,
    collect,
  }) => {
    const [a, b, c] = [spawn("a"), spawn("b"), spawn("c")];
    const heard = collect(news);
    await Promise.all([ask(a, "subscribe"), ask(b, "subscribe")]);
    await ask(c, "publish", [1, 2, 3]);
    await Promise.all([until("a heard 3"), until("b heard 3")]);
    expect(await heard.until(3)).toEqual([1, 2, 3]);
    expect((await notes()).filter((note) => note.startsWith("a "))).toEqual([
      "a heard 1",
      "a heard 2",
      "a heard 3",
    ]);
  });

  for (const how of ["cancel", "crash"]) {
    test(`a ${how} ends a subscription`, async ({ system, ask, tell, start, notes }) => {
      const { a } = await start("a");
      await ask(a, "subscribe");
      tell(a, how);
      await ask(a, "read");
      system.publish(news, 1);
      await ask(a, "read");
      expect(await notes()).not.toContain("a heard 1");
    });
  }

  test("the host hears nothing once it has cancelled", async ({ system }) => {
    const heard = [];
    const cancel = system.subscribe(news, (event) => heard.push(event));
    system.publish(news, 1);
    cancel();
    await system.stats();
    expect(heard).toEqual([]);
  });

  test("an event for a full mailbox is a dead letter", async ({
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
    await ask(a, "subscribe");
    await hold(a);
    tell(a, "add", 1);
    system.publish(news, "spills");
    expect(await dead.until(1)).toEqual([
      { to: a, message: "news", payload: "spills", reason: "mailbox_full" },
    ]);
    open();
  });
});

test("a restart cancels timers", () =>
  simulated(async ({ system, tell, start, notes }) => {
    const { a } = await start("a");
    tell(a, "after", { ms: 100, text: "rang" });
    tell(a, "every", { ms: 100 });
    tell(a, "crash");
    await system.sleep(1000);
    expect(await notes()).toEqual(["stop a", "start a"]);
  }));

test("a timer that outpaces its actor does not keep it from stopping", () =>
  simulated(async ({ system, tell, spawn, until }) => {
    const a = spawn("a");
    tell(a, "every", { ms: 10, busyMs: 50 });
    await until("tick");
    const exit = system.watch(a);
    await system.stop(a);
    expect(await exit).toEqual({ reason: "shutdown" });
  }));
