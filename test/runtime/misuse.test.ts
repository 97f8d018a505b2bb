import { createSystem, defineActor } from "troupe/runtime";
import { explore, simulate } from "troupe/testing";
import { expect, test } from "vitest";
import { failure, range } from "./hosts.ts";

const Echo = defineActor({ name: "echo", setup: () => ({ echo: (value) => value }) });
const outcomeOf = async (scenario) => (await simulate(scenario)).value;

test("a message whose parts are reached by countless paths is copied part by part", async () => {
  let stage = [];
  for (const _ of range(14)) stage = range(8).map(() => ({ needs: stage }));
  const copied = await outcomeOf((system) => system.ask(system.spawn(Echo), "echo", stage));
  // Compared here, since a matcher that failed would walk every path.
  expect(copied[0].needs === copied[7].needs).toBe(true);
  expect(copied[0].needs === stage[0].needs).toBe(false);
});

test("a timeout calls off a chain of asks of any length", async () => {
  let isCalledOff = false;
  const Relay = defineActor({
    name: "relay",
    setup: (ctx) => ({
      pass: (left) =>
        ctx.later((task) => {
          if (left > 0) return task.ask(ctx.self, "pass", left - 1, { timeoutMs: Infinity });
          task.signal.addEventListener("abort", () => (isCalledOff = true));
          return task.sleep(60_000);
        }),
    }),
  });
  const error = await outcomeOf((system) => failure(system.ask(system.spawn(Relay), "pass", 5000)));
  expect([error.code, isCalledOff]).toEqual(["timeout", true]);
});

test("what every object inherits is not a handler, and a definition is not a reference", async () => {
  const errors = await outcomeOf((system) =>
    Promise.all([system.ask(system.spawn(Echo), "toString"), system.ask(Echo, "echo")].map(failure)),
  );
  expect(errors.map(({ code }) => code)).toEqual(["unknown_message", "bad_option"]);
});

test("a misspelt option is refused by name", async () => {
  await expect(createSystem({ thread: 0 })).rejects.toThrow('not "thread"');
  await expect(explore(() => {}, { fault: {} })).rejects.toThrow('not "fault"');
  await expect(simulate(() => {}, { runs: 2 })).rejects.toThrow('not "runs"');
  await expect(simulate((system) => system.spawn(Echo, 0, { restrat: "permanent" }))).rejects.toThrow(
    'not "restrat"',
  );
});
