import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  call,
  collect,
  eventsOf,
  ofType,
  planOf,
  range,
  realEngine,
  scratchFile,
  toolOf,
} from "../engine/support.ts";
import { linesOf, program, sizeFrom } from "./support.ts";

const AT_LENGTH_MS = 900_000;

async function operators(count) {
  const settings = { store: scratchFile(), effects: scratchFile("effects") };
  const all = range(count).map(() => program("operator", settings));
  await Promise.all(all.map(({ next }) => next()));
  const tools = ["act", "wait"].map((name) => toolOf(name, () => null));
  const engine = await realEngine({ store: settings.store, threads: 0, tools });
  return {
    engine,
    effects: settings.effects,
    all: all.map((one) => ({ ...one, ask: (...words) => (one.child.send(words), one.next()) })),
  };
}

test("a dead process's run is taken at once, by one of two that race for it", async () => {
  const {
    engine,
    effects,
    all: [first, ...rivals],
  } = await operators(3);
  const { run_id } = await first.ask(
    "start",
    planOf(call("a", "wait"), call("b", "act", { depends_on: ["a"] })),
  );
  await first.kill();
  const replies = await Promise.all(rivals.map((rival) => rival.ask("resume", run_id)));
  expect(replies).toEqual(expect.arrayContaining([{ run_id }, { code: "run_busy" }]));

  // One who was refused can still follow the run.
  await expect(engine.resume(run_id)).rejects.toMatchObject({ code: "run_busy" });
  const events = collect(engine.events(run_id));
  await expect(engine.delete(run_id)).rejects.toMatchObject({ code: "run_busy" });
  rivals[replies.findIndex((reply) => reply.run_id)].child.kill("SIGUSR2");
  expect((await events).at(-1).payload).toEqual({ status: "succeeded" });
  expect(linesOf(effects)).toHaveLength(1);
});

test("of two processes that answer together, the same answer counts once and different ones both count", async () => {
  const { engine, effects, all } = await operators(2);
  const plan = planOf(call("a", "act", { approval: true }), call("b", "act", { approval: true }));
  for (const round of range(6)) {
    const { run_id, approvals } = await engine.run(plan);
    const answer = async (one, at) => {
      expect(await one.ask("approve", run_id, round % 2 ? { call: approvals[at].id } : {})).toEqual({
        run_id,
      });
      await one.next();
    };
    await Promise.all(all.map(answer));
    expect((await engine.show(run_id)).status).toBe("succeeded");
    expect(linesOf(effects).filter((line) => line.startsWith(run_id))).toHaveLength(2);
  }
});

test("a cancel from another process reaches a tool's child process", async () => {
  const {
    engine,
    effects,
    all: [owner],
  } = await operators(1);
  const early = [
    await owner.ask("start", planOf(call("a", "shell"), call("b", "act", { depends_on: ["a"] }))),
    await owner.next(),
  ];
  const { run_id } = early.find((message) => message !== "spawned");
  expect((await engine.cancel(run_id)).status).toBe("cancelled");
  expect([await owner.next(), await owner.next()]).toEqual(
    expect.arrayContaining([{ killedBy: "SIGTERM" }, { status: "cancelled" }]),
  );
  expect(linesOf(effects)).toEqual([]);
});

test(
  "kill -9 at any moment loses nothing committed, and repeats no effect and no committed call",
  async () => {
    const kills = sizeFrom("TROUPE_KILLS", 3);
    const files = Object.fromEntries(
      ["store", "effects", "calls", "seen"].map((name) => [name, scratchFile(name)]),
    );
    writeFileSync(files.effects, "");
    let midway = 0;
    for (const at of range(kills)) {
      const victim = program("victim", { ...files, runs: 2 * (at + 1) });
      // Two runs make twenty calls, so it always dies with work under way.
      let left = 1 + ((at * 7 + 5) % 20);
      while (left > 0 && (await victim.next()) === "call") left--;
      if (left === 0) midway++;
      await victim.kill();
    }
    const survivor = program("victim", { ...files, runs: 2 * kills });
    while ((await survivor.next()) !== "done");

    const engine = await realEngine({ store: files.store, threads: 0 });
    const runs = await engine.runs();
    expect(runs.map(({ status }) => status)).toEqual(range(2 * kills).map(() => "succeeded"));
    const journals = new Map(
      await Promise.all(runs.map(async ({ run_id }) => [run_id, await eventsOf(engine, run_id)])),
    );
    const seen = linesOf(files.seen).map((line) => JSON.parse(line));
    for (const [run_id, event] of seen) expect(journals.get(run_id)[event.seq - 1]).toEqual(event);
    const effects = linesOf(files.effects);
    expect([effects.length, new Set(effects).size]).toEqual([8 * kills, 8 * kills]);
    for (const [run_id, events] of journals) {
      expect(ofType(events, "llm:completion")).toHaveLength(6);
      const made = linesOf(files.calls).filter((line) => line.startsWith(run_id));
      expect(made.length).toBeLessThanOrEqual(ofType(events, "llm:request").length);
    }
    const count = (type) => ofType([...journals.values()].flat(), type).length;
    if (process.env.TROUPE_KILLS)
      console.log({
        kills,
        midway,
        runs: runs.length,
        effects: effects.length,
        seen: seen.length,
        doubts: count("approval:answered"),
        requests: count("llm:request"),
      });
  },
  AT_LENGTH_MS,
);

test(
  "many runs on one engine and one signal leave every thread's heap flat, and print nothing",
  async () => {
    const runs = sizeFrom("TROUPE_RUNS", 500);
    const service = program("service", { store: scratchFile(), runs });
    const {
      heaps: [halfway, end],
      listeners,
    } = await service.next();
    service.child.send("thanks");
    if (process.env.TROUPE_RUNS) console.log({ runs, halfway, end });
    // The allowance is for the compiler's own warming up, and does not grow with the number of runs.
    for (const [thread, bytes] of end.entries()) expect(bytes - halfway[thread]).toBeLessThan(1_000_000);
    expect(listeners).toBeLessThanOrEqual(1);
    expect([(await service.closed)[0], service.stderr()]).toEqual([0, ""]);
  },
  AT_LENGTH_MS,
);
