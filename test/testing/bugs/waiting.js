// Races after which everyone waits for good.
import { chores, holding, lock, party, times } from "./parts.js";

/** Two parties take two locks in opposite orders. */
export const lockInversion = (fixed) => async (system) => {
  const [a, b] = [lock(system, "lock a"), lock(system, "lock b")];
  const both = (ctx, outer, inner) => holding(ctx, outer, () => holding(ctx, inner, () => {}));
  await Promise.all([
    party(system, "forward", (ctx) => both(ctx, a, b)),
    party(system, "backward", (ctx) =>
      chores(ctx, 2).then(() => (fixed ? both(ctx, a, b) : both(ctx, b, a))),
    ),
  ]);
};

/** Producers and consumers sleep in one queue, and a single wake-up reaches the wrong side. */
export const wrongWaiter = (fixed) => async (system) => {
  const buffer = system.spawn({
    name: "buffer",
    setup(ctx) {
      const sleepers = [];
      let full = false;
      // Answers true if the slot changed. Otherwise it sleeps, and answers false when woken.
      const turn = (wanted) => () => {
        if (full === wanted) return ctx.later(() => new Promise((wake) => sleepers.push(wake)));
        full = wanted;
        for (const wake of sleepers.splice(0, fixed ? Infinity : 1)) wake(false);
        return true;
      };
      return { put: turn(true), take: turn(false) };
    },
  });
  const repeat = (name, count) => async (ctx) => {
    for (let done = 0; done < count;) if (await ctx.ask(buffer, name)) done++;
  };
  await Promise.all([
    party(system, "producer", repeat("put", 4)),
    ...times(2, () => party(system, "consumer", repeat("take", 2))),
  ]);
};
