import { readFile } from "node:fs/promises";
import { defineActor, defineTopic } from "troupe/runtime";

export const news = defineTopic("news");

/** Keeps the notes of a test's actors in the order in which they were made, and holds them at its gates. */
export const Stage = defineActor({
  name: "stage",
  setup(ctx) {
    const notes = [];
    const opened = new Set();
    const waiting = new Set();
    const count = (text) => notes.filter((note) => note === text).length;
    const look = () => {
      for (const waiter of waiting) if (waiter.isReady() && waiting.delete(waiter)) waiter.resolve();
    };
    const note = (text) => {
      notes.push(text);
      look();
    };
    const when = (isReady) =>
      ctx.later(async () => isReady() || new Promise((resolve) => waiting.add({ isReady, resolve })));
    return {
      note,
      open(gate) {
        opened.add(gate);
        look();
      },
      pass(gate) {
        note(`at ${String(gate)}`);
        return when(() => opened.has(gate));
      },
      until: ({ text, times }) => when(() => count(text) >= times),
      take: () => notes.splice(0),
      count,
    };
  },
});

/** An actor that does what its messages say. Its argument may ask for children, gates and failures. */
async function probe(
  ctx,
  { stage, threads, children = [], startGate, stopGate, failingStarts = [], failsToStop },
) {
  const { name, thread } = ctx.self;
  const note = (text) => ctx.ask(stage, "note", text);
  const pass = (gate, waiter = ctx) => waiter.ask(stage, "pass", gate, { timeoutMs: Infinity });
  const kids = {};
  const spawn = ({ name, kind = "one_for_one", options, ...rest }) => {
    const placement = threads > 0 ? (thread % threads) + 1 : "local";
    return (kids[name] = ctx.spawn(
      probes[kind],
      { stage, threads, ...rest },
      { name, placement, ...options },
    ));
  };
  const noteAbort = (signal, text) => signal.addEventListener("abort", () => ctx.tell(stage, "note", text));

  if (startGate) await pass(startGate);
  await note(`start ${name}`);
  if (failingStarts.includes(await ctx.ask(stage, "count", `start ${name}`))) throw new Error("bad start");
  ctx.onStop(async () => {
    if (stopGate) await pass(stopGate);
    await note(`stop ${name}`);
    if (failsToStop) throw new Error("bad stop");
  });
  children.forEach(spawn);

  const seen = [];
  const add = (item) => void seen.push(item);
  const cancels = [];
  return {
    add,
    read: () => seen,
    echo: (value) => value,
    note,
    hold: (gate) => pass(gate),
    kids: () => kids,
    spawn,
    crash: (error = new Error("boom")) => {
      throw error;
    },
    crashLater: async (gate) => {
      await pass(gate);
      throw new Error("boom");
    },
    quit: () => ctx.stop(),
    quitAndHold: (gate) => (ctx.stop(), pass(gate)),
    stop: (ref) => ctx.stop(ref),
    unsendable: () => () => {},
    spoil: (list) => (list.push("spoilt"), add(list)),
    tell: ({ to, name, payloads }) => payloads.forEach((payload) => ctx.tell(to, name, payload)),
    relay: ([next, ...rest]) => (next ? ctx.ask(next, "relay", rest).catch((error) => error) : "end"),
    relayFromTask: ([next, ...rest]) => ctx.later((task) => task.ask(next, "relay", rest)),
    askAndForget: ({ to, name, payload }) => void ctx.ask(to, name, payload),
    sleepAndForget: () => void ctx.sleep(1e9),
    watch: (ref) => void cancels.push(ctx.watch(ref, ({ reason }) => (add(reason), note(`saw ${reason}`)))),
    link: (ref) => void ctx.watch(ref),
    after: ({ ms, text }) => void cancels.push(ctx.after(ms, () => note(text))),
    every: ({ ms, busyMs }) =>
      void cancels.push(ctx.every(ms, () => note("tick").then(() => busyMs && ctx.sleep(busyMs)))),
    afterThenCancel: async (gate) => {
      const cancel = ctx.after(0, () => add("fired"));
      await ctx.sleep(1);
      await pass(gate);
      cancel();
    },
    task: (gate) => {
      const work = (task) => (noteAbort(task.signal, "task aborted"), pass(gate, task));
      cancels.push(ctx.task(work, () => note("task done")));
    },
    failingTask: (isHandled) =>
      void ctx.task(
        () => Promise.reject(new Error("bad task")),
        undefined,
        isHandled ? (error) => note(error.message) : undefined,
      ),
    race: (other) =>
      ctx.later((task) => Promise.race([task.ask(other, "later", "never"), pass("winner", task)])),
    later: (gate) =>
      ctx.later(async (task) => (noteAbort(task.signal, "later aborted"), await pass(gate, task), "answer")),
    failLater: () => ctx.later(() => Promise.reject(new Error("bad answer"))),
    subscribe: () => void cancels.push(ctx.subscribe(news, (event) => note(`${name} heard ${event}`))),
    publish: (events) => events.forEach((event) => ctx.publish(news, event)),
    cancel: () => cancels.splice(0).forEach((cancel) => cancel()),
    clock: () => [ctx.now(), ctx.random()],
    ...threadFaults(ctx, pass),
  };
}

const faults = {
  exit: () => process.exit(3),
  spin() {
    for (;;);
  },
  throw: () =>
    setImmediate(() => {
      throw new Error("stray");
    }),
  "throw null": () =>
    setImmediate(() => {
      throw null;
    }),
  reject: () => void Promise.reject(new Error("stray")),
};

function threadFaults(ctx, pass) {
  const hang = () => new Promise(() => {});
  let churning = false;
  return {
    fault: (how) => (faults[how](), hang()),
    faultLater: async ({ how, gate }) => (await pass(gate), faults[how](), hang()),
    exitTogether(arrived) {
      Atomics.add(arrived, 0, 1);
      while (Atomics.load(arrived, 0) < 2);
      process.exit(3);
    },
    churn: () => churning && ctx.tell(ctx.self, "churn"),
    workWhileBusy() {
      churning = true;
      ctx.tell(ctx.self, "churn");
      return ctx.later(async (task) => {
        await task.sleep(1);
        await readFile(new URL(import.meta.url));
        churning = false;
        return "served";
      });
    },
  };
}

const define = (name, rest) => defineActor({ name, module: import.meta.url, setup: probe, ...rest });

export const probes = {
  one_for_one: define("one_for_one"),
  one_for_all: define("one_for_all", { supervision: { strategy: "one_for_all" } }),
  rest_for_one: define("rest_for_one", { supervision: { strategy: "rest_for_one" } }),
  strict: define("strict", { supervision: { maxRestarts: 2, withinMs: 600_000 } }),
  strict_all: define("strict_all", {
    supervision: { strategy: "one_for_all", maxRestarts: 2, withinMs: 600_000 },
  }),
  tireless: define("tireless", { supervision: { maxRestarts: Infinity } }),
  watched: define("watched", { closeWatch: true }),
};

export const Broken = defineActor({
  name: "broken",
  module: import.meta.url,
  setup(_ctx, how) {
    if (how === "throw") throw new Error("bad start");
    if (how === "exit") process.exit(3);
  },
});
