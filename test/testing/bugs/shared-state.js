// Races on variables that several parties read and write.
import assert from "node:assert/strict";
import { chores, holding, lock, party, times, variable } from "./parts.js";

/** Everyone increments under a lock, but not the same one. */
export const lostUpdate = (fixed) => async (system) => {
  const total = variable(system, "total", 0);
  const right = lock(system, "right lock");
  const wrong = fixed ? right : lock(system, "wrong lock");
  const increment = (ctx, mutex) =>
    holding(ctx, mutex, async () => ctx.ask(total, "write", (await ctx.ask(total, "read")) + 1));
  await Promise.all([
    party(system, "early", (ctx) => increment(ctx, right)),
    ...times(2, () => party(system, "late", (ctx) => chores(ctx, 3).then(() => increment(ctx, wrong)))),
  ]);
  assert.equal(await system.ask(total, "read"), 3, "an increment was lost");
};

/** The second value follows from the first, and a reader lands between the two writes. */
export const halfFinished = (writers) => (fixed) => async (system) => {
  const [first, second] = [variable(system, "first", 0), variable(system, "second", 0)];
  // The first value tells the reader to go on, so the twin writes it last.
  const stages = fixed ? [second, first] : [first, second];
  const write = async (ctx) => {
    for (const stage of stages) await ctx.ask(stage, "write", stage === first ? 1 : 2);
  };
  const read = async (ctx) => {
    await chores(ctx, 1);
    const seen = await ctx.ask(first, "read");
    if (seen > 0) assert.equal(await ctx.ask(second, "read"), seen + 1, "the update was half finished");
  };
  await Promise.all([...times(writers, () => party(system, "writer", write)), party(system, "reader", read)]);
};

/** Any setter that finishes hides the tear for good, so each further one makes it rarer. */
export const tornPair = (setters) => (fixed) => async (system) => {
  const [left, right] = [variable(system, "left", 0), variable(system, "right", 0)];
  const mutex = fixed && lock(system, "lock");
  const guarded = (ctx, body) => (mutex ? holding(ctx, mutex, body) : body());
  const set = (ctx) => guarded(ctx, () => ctx.ask(left, "write", 1).then(() => ctx.ask(right, "write", -1)));
  const check = async (ctx) => {
    await chores(ctx, 2);
    const [a, b] = await guarded(ctx, async () => [
      await ctx.ask(left, "read"),
      await ctx.ask(right, "read"),
    ]);
    assert.equal(a + b, 0, "the pair was torn");
  };
  await Promise.all([...times(setters, () => party(system, "setter", set)), party(system, "checker", check)]);
};

/** Two creators both find the account absent. */
export const checkThenAct = (fixed) => async (system) => {
  const accounts = system.spawn(
    {
      name: "accounts",
      setup(_, rows) {
        const put = (name) => (rows.add(name), true);
        return { has: (name) => rows.has(name), put, putIfAbsent: (name) => !rows.has(name) && put(name) };
      },
    },
    new Set(),
  );
  const create = async (ctx) =>
    !(await ctx.ask(accounts, "has", "ada")) && ctx.ask(accounts, fixed ? "putIfAbsent" : "put", "ada");
  const created = await Promise.all([
    party(system, "creator", create),
    party(system, "creator", (ctx) => chores(ctx, 2).then(() => create(ctx))),
  ]);
  assert.equal(created.filter(Boolean).length, 1, "the account was created twice");
};

/** Shutdown completes between a request's look at the flag and its registration. */
export const useAfterStop = (fixed) => async (system) => {
  const stopping = variable(system, "stopping", false);
  const stopped = variable(system, "stopped", false);
  // The driver itself counts as one user, and whoever leaves last stops the device.
  const users = variable(system, "users", 1);
  const leave = async (ctx) => (await ctx.ask(users, "add", -1)) === 0 && ctx.ask(stopped, "write", true);
  const request = async (ctx) => {
    if (fixed) await ctx.ask(users, "add", 1);
    if (await ctx.ask(stopping, "read")) return fixed && leave(ctx);
    if (!fixed) await ctx.ask(users, "add", 1);
    assert.equal(await ctx.ask(stopped, "read"), false, "the device was used after it stopped");
    return leave(ctx);
  };
  await Promise.all([
    party(system, "request", request),
    party(system, "shutdown", (ctx) => ctx.ask(stopping, "write", true).then(() => leave(ctx))),
  ]);
};
