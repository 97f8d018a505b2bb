import { defineActor } from "troupe/runtime";
import { explore, simulate } from "troupe/testing";

export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Spawns an actor that may be placed on any simulated thread. */
export const actor = (system, name, setup, options = {}) =>
  system.spawn({ name, module: import.meta.url, setup }, undefined, { placement: "local", ...options });

export const Log = defineActor({
  name: "log",
  module: import.meta.url,
  setup(_, entries = []) {
    return { add: (entry) => void entries.push(entry), read: () => entries };
  },
});

/** Each client reads a count and writes it back one higher. Resolves with the final count. */
export async function increments(system, clients = 2) {
  const store = actor(system, "store", (_, count = 0) => ({
    read: () => count,
    write: (n) => void (count = n),
  }));
  const setup = (ctx) => ({ go: async () => ctx.ask(store, "write", (await ctx.ask(store, "read")) + 1) });
  await Promise.all(range(clients).map(() => system.ask(actor(system, "client", setup), "go")));
  return system.ask(store, "read");
}

export async function lostUpdate(system, clients = 2) {
  if ((await increments(system, clients)) !== clients) throw new Error("An update was lost.");
}

/** What a promise rejects with. */
export const failure = (promise) =>
  promise.then(
    () => Promise.reject(new Error("It was expected to fail.")),
    (error) => error,
  );

/** Every value that a scenario gives over some seeds, as text. */
export async function outcomes(scenario, options = {}, seeds = 100) {
  const seen = new Set();
  for (const seed of range(seeds)) seen.add(String((await simulate(scenario, { ...options, seed })).value));
  return [...seen].sort((a, b) => a.localeCompare(b));
}

/** Runs the line that a failure prints, as a user who pasted it would. */
export function runReplayLine({ message }, scenario) {
  const line = message.split("\nReplay: ")[1];
  // oxlint-disable-next-line no-implied-eval
  return new Function("simulate", "explore", "scenario", `return (async () => { ${line} })()`)(
    simulate,
    explore,
    scenario,
  );
}
