// What the classic programs take from their language: variables, locks, threads, and other work to do.
import { defineActor } from "troupe/runtime";

const Variable = defineActor({
  name: "variable",
  setup: (_, value) => ({
    read: () => value,
    write(next) {
      value = next;
    },
    add: (amount) => (value += amount),
  }),
});

const Lock = defineActor({
  name: "lock",
  setup(ctx) {
    const queue = [];
    return {
      acquire: () => ctx.later(() => new Promise((grant) => (queue.push(grant) === 1 ? grant() : undefined))),
      release() {
        queue.shift();
        queue[0]?.();
      },
    };
  },
});

const Desk = defineActor({ name: "desk", setup: () => ({ chore() {} }) });

export const variable = (system, name, value) => system.spawn(Variable, value, { name });

export const lock = (system, name) => system.spawn(Lock, undefined, { name });

/** Runs `body` as the one handler of an actor of its own, and resolves with its result. */
export function party(system, name, body) {
  return system.ask(system.spawn({ name, setup: (ctx) => ({ run: () => body(ctx) }) }), "run");
}

export async function holding(ctx, mutex, body) {
  await ctx.ask(mutex, "acquire");
  const result = await body();
  ctx.tell(mutex, "release");
  return result;
}

/** Unrelated work. Without it the calm run moves all parties in lockstep, and walks straight into most races. */
export async function chores(ctx, count) {
  const desk = ctx.spawn(Desk);
  for (let done = 0; done < count; done++) await ctx.ask(desk, "chore");
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
