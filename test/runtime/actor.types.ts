import { type ActorRef, type Context, defineActor, defineTopic, type System } from "troupe/runtime";
import { expectTypeOf } from "vitest";

declare const system: System;

const Counter = defineActor({
  name: "counter",
  setup: (ctx, start: number) => ({
    add: (_n: number) => {},
    read: () => start,
    describe: async (prefix?: string) => `${prefix}`,
    isEven: () => ctx.later(async () => start % 2 === 0),
  }),
});
const Idle = defineActor({ name: "idle", setup: async () => ({ wake: () => {} }) });
const counter = system.spawn(Counter, 0);

// A reply's type is its handler's, through promises and `later`.
expectTypeOf(system.ask(counter, "read")).toEqualTypeOf<Promise<number>>();
expectTypeOf(system.ask(counter, "describe")).toEqualTypeOf<Promise<string>>();
expectTypeOf(system.ask(counter, "isEven")).toEqualTypeOf<Promise<boolean>>();
expectTypeOf(system.send(counter, "read")).toEqualTypeOf<Promise<void>>();

system.tell(counter, "add", 1, { priority: "urgent" });
system.tell(system.spawn(Idle), "wake");
// @ts-expect-error no such message
system.tell(counter, "subtract", 1);
// @ts-expect-error no such message
void system.ask(counter, "wake");
// @ts-expect-error wrong payload
system.tell(counter, "add", "1");
// @ts-expect-error wrong payload
void system.send(counter, "describe", 1);
// @ts-expect-error missing payload
system.tell(counter, "add");
// @ts-expect-error a payload where none is taken
system.tell(counter, "read", 1);
// @ts-expect-error no such priority
system.tell(counter, "add", 1, { priority: "low" });

// @ts-expect-error wrong argument
system.spawn(Counter, "0");
// @ts-expect-error missing argument
system.spawn(Counter);
// @ts-expect-error an argument where none is taken
system.spawn(Idle, 0);

// A reference fits wherever fewer messages are needed.
expectTypeOf(counter).toExtend<ActorRef<{ read(): number }>>();
expectTypeOf(counter).not.toExtend<ActorRef<{ wake(): void }>>();

const scores = defineTopic<{ points: number }>("scores");
system.publish(scores, { points: 1 });
system.subscribe(scores, (event) => expectTypeOf(event).toEqualTypeOf<{ points: number }>());
// @ts-expect-error wrong event
system.publish(scores, { points: "1" });
// @ts-expect-error wrong listener
system.subscribe(scores, (event: string) => event);

defineActor({
  name: "looper",
  setup(ctx: Context<{ again(n: number): void }>) {
    ctx.tell(ctx.self, "again", 1);
    // @ts-expect-error wrong payload to itself
    ctx.tell(ctx.self, "again", "1");
    // @ts-expect-error wrong argument for a child
    ctx.spawn(Counter, "0");
    ctx.task(
      (task) => task.ask(counter, "read"),
      (count) => expectTypeOf(count).toEqualTypeOf<number>(),
    );
    return { again(_n: number) {} };
  },
});

// @ts-expect-error a handler takes one payload
defineActor({ name: "greedy", setup: () => ({ add: (a: number, b: number) => a + b }) });
// @ts-expect-error only handlers may be returned
defineActor({ name: "leaky", setup: () => ({ count: 0 }) });
