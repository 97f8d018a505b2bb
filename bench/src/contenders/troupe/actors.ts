import { createSystem, defineActor, type ActorRef, type Context } from "troupe/runtime";
import type { Job } from "../../harness/meters.ts";
import { ASK_TIMEOUT_MS, isSuccessor, keepAsking } from "../../work/asks.ts";
import { gather, WORKERS } from "../../work/fan.ts";
import { BRANCHES, sumBranches, type Crowd } from "../../work/population.ts";
import { relay, token, type Style, type Token } from "../../work/ring.ts";
import { Tally } from "../../work/tally.ts";

/** An actor that is told numbers. */
interface Hears {
  hear(n: number): void;
}

const tally = new Tally();

export async function ring(length: number, style: Style): Promise<Job> {
  const system = await createSystem();
  const Relay = defineActor({
    name: "relay",
    setup: (ctx, index: number) => ({
      hop: relay(style, tally, (next) => ctx.tell(actors[(index + 1) % length]!, "hop", next)),
    }),
  });
  const actors: ActorRef<{ hop: (token: Token) => unknown }>[] = [];
  for (let index = 0; index < length; index++) actors.push(system.spawn(Relay, index));
  return tally.job((size) => system.tell(actors[0]!, "hop", token(style, size)));
}

export async function fan(): Promise<Job> {
  const system = await createSystem();
  const Worker = defineActor({
    name: "worker",
    setup: (ctx, hub: ActorRef<Hears>) => ({ hear: (n: number) => ctx.tell(hub, "hear", n + 1) }),
  });
  const Hub = defineActor({
    name: "hub",
    setup: (ctx: Context<Hears>): Hears => {
      const workers = Array.from({ length: WORKERS }, () => ctx.spawn(Worker, ctx.self));
      const scatter = () => {
        for (const worker of workers) ctx.tell(worker, "hear", 1);
      };
      return { hear: gather(tally, scatter) };
    },
  });
  const hub = system.spawn(Hub, undefined);
  return tally.job(() => system.tell(hub, "hear", 0));
}

export async function backlog(): Promise<Job> {
  const system = await createSystem();
  const Counter = defineActor({
    name: "counter",
    setup: () => {
      let count = 0;
      return {
        add(n: number) {
          count += n;
        },
        take() {
          const taken = count;
          count = 0;
          return taken;
        },
      };
    },
  });
  const counter = system.spawn(Counter, undefined);
  return (size) => {
    for (let sent = 0; sent < size; sent++) system.tell(counter, "add", 1);
    return system.ask(counter, "take");
  };
}

export async function asks(inFlight: number): Promise<Job> {
  const system = await createSystem();
  const Answerer = defineActor({ name: "answerer", setup: () => ({ next: (n: number) => n + 1 }) });
  const actor = system.spawn(Answerer, undefined);
  return keepAsking(
    inFlight,
    (n) => system.ask(actor, "next", n, { timeoutMs: ASK_TIMEOUT_MS }),
    isSuccessor,
  );
}

export async function crowd(): Promise<Crowd> {
  const system = await createSystem();
  const actors: ActorRef<Hears>[] = [];
  const hear = () => tally.add();
  const Idler = defineActor({
    name: "idler",
    setup: (): Hears => {
      // Counted here, so that the clock runs until every actor has started.
      tally.add();
      return { hear };
    },
  });
  return {
    spawn: tally.job((size) => {
      for (let made = 0; made < size; made++) actors.push(system.spawn(Idler, undefined));
    }),
    rollCall: tally.job(() => actors.forEach((actor) => system.tell(actor, "hear", 1))),
  };
}

export async function skynet(): Promise<Job> {
  const system = await createSystem();
  const temporary = { restart: "temporary" } as const;
  const setup = (ctx: Context<Hears>, { parent, size }: { parent: ActorRef<Hears>; size: number }): Hears => {
    const report = (sum: number) => {
      ctx.tell(parent, "hear", sum);
      ctx.stop();
    };
    if (size === 1) {
      report(1);
      return { hear: report };
    }
    for (let branch = 0; branch < BRANCHES; branch++) {
      ctx.spawn(Node, { parent: ctx.self, size: size / BRANCHES }, temporary);
    }
    return { hear: sumBranches(report) };
  };
  const Node = defineActor({ name: "node", setup });
  const Top = defineActor({ name: "top", setup: (): Hears => ({ hear: (sum) => tally.finish(sum) }) });
  const parent = system.spawn(Top, undefined);
  return tally.job((size) => system.spawn(Node, { parent, size }, temporary));
}

export async function restarts(): Promise<Job> {
  const system = await createSystem({ supervision: { maxRestarts: Infinity } });
  const Crasher = defineActor({
    name: "crasher",
    setup: (ctx: Context<Hears>): Hears => {
      tally.count++;
      return {
        hear(left) {
          if (left === 0) return tally.finish();
          ctx.tell(ctx.self, "hear", left - 1);
          throw new Error("crash");
        },
      };
    },
  });
  const actor = system.spawn(Crasher, undefined);
  // Its first start is no restart, and must be over before the counting begins.
  await system.ask(actor, "hear", 0);
  return tally.job((size) => system.tell(actor, "hear", size));
}
