import { createSystem, deadLetters, lifecycle } from "troupe/runtime";
import { simulate } from "troupe/testing";
import { afterAll, describe, test } from "vitest";
import { probes, Stage } from "./actors.js";

const SEEDS = [1, 2, 3, 4, 5];

/** Runs a scenario with a stage of its own, and clears up after it so that the system can serve the next. */
export async function play(system, scenario) {
  const stage = system.spawn(Stage);
  const roots = [];
  const cancels = [];
  const collect = (topic) => {
    const events = [];
    let wake = () => {};
    cancels.push(system.subscribe(topic, (event) => (events.push(event), wake())));
    const until = async (count, matches = () => true) => {
      while (events.filter(matches).length < count) await new Promise((resolve) => (wake = resolve));
      return events.filter(matches);
    };
    return { events, until };
  };
  const spawn = (name, { kind = "one_for_one", options, ...rest } = {}) => {
    const ref = system.spawn(probes[kind], { stage, threads: system.threads, ...rest }, { name, ...options });
    roots.push(ref);
    return ref;
  };
  const until = (text, times = 1) => system.ask(stage, "until", { text, times });
  const notes = () => system.ask(stage, "take");
  try {
    return await scenario({
      system,
      ask: system.ask.bind(system),
      tell: system.tell.bind(system),
      spawn,
      /** Spawns, waits for the whole tree to start, and forgets the notes so far. Gives the actors by name. */
      async start(name, argument) {
        const ref = spawn(name, argument);
        const kids = await system.ask(ref, "kids");
        await notes();
        return { [name]: ref, ...kids };
      },
      /** Keeps an actor inside a handler until the gate opens. */
      hold: (ref, gate = "gate") => (system.tell(ref, "hold", gate), until(`at ${gate}`)),
      open: (gate = "gate") => system.tell(stage, "open", gate),
      until,
      notes,
      collect,
      deadLetters: () => collect(deadLetters),
      lifecycle: () => collect(lifecycle),
    });
  } finally {
    for (const cancel of cancels) cancel();
    await Promise.all(roots.map((ref) => system.stop(ref)));
    await system.stop(stage);
  }
}

export async function simulated(scenario, options) {
  for (const seed of SEEDS)
    await simulate((system) => play(system, scenario), { seed, threads: 3, ...options });
}

/** Declares a suite once for each host. With threads, a child never shares its parent's. */
export function onEveryHost(declare) {
  for (const [host, threads] of Object.entries({ local: 0, threaded: 3 })) {
    describe(host, () => {
      let shared;
      afterAll(async () => (await shared)?.close());
      declare((title, scenario) =>
        test(title, async () => play(await (shared ??= createSystem({ threads })), scenario)),
      );
    });
  }
  describe("simulated", () => declare((title, scenario) => test(title, () => simulated(scenario))));
}

/** The error of a call that must fail. It is caught at once, so the test may look at it later. */
export function failure(promise) {
  return promise.then(
    (value) => ({ message: "It did not fail.", value }),
    (error) => error,
  );
}

export const range = (length) => Array.from({ length }, (_, index) => index);
export const named = (...names) => names.map((name) => ({ name }));
export const ofType = (type) => (event) => event.type === type;
