// Actors use `spawn`, which `spawnStateless` only wraps. They are named, as nact's random names collide in crowds.
import { dispatch, query, spawn, start, stop, type ActorContext, type Ref } from "nact";
import type { Job } from "../harness/meters.ts";
import { ASK_TIMEOUT_MS, isSuccessor, keepAsking } from "../work/asks.ts";
import { gather, WORKERS } from "../work/fan.ts";
import { BRANCHES, sumBranches, type Crowd } from "../work/population.ts";
import { relay, token, type Style, type Token } from "../work/ring.ts";
import { Tally } from "../work/tally.ts";

type Context = ActorContext<number, Ref<number>>;

const system = start();
const tally = new Tally();

export function ring(length: number, style: Style): Job {
  const actors: Ref<Token>[] = Array.from({ length }, (_, index) => {
    const hop = relay(style, tally, (next) => dispatch(actors[(index + 1) % length]!, next));
    return spawn(system, (_state: unknown, received: Token) => hop(received), `${index}`);
  });
  return tally.job((size) => dispatch(actors[0]!, token(style, size)));
}

export function fan(): Job {
  const collect = gather(tally, () => {
    for (const worker of workers) dispatch(worker, 1);
  });
  const hub = spawn(system, (_state: unknown, answer: number) => collect(answer), "hub");
  const work = (_state: unknown, n: number) => dispatch(hub, n + 1);
  const workers = Array.from({ length: WORKERS }, (_, index) => spawn(system, work, `${index}`));
  return tally.job(() => dispatch(hub, 0));
}

export function asks(inFlight: number): Job {
  const answer = (_state: unknown, { n, sender }: { n: number; sender: Ref<number> }) =>
    dispatch(sender, n + 1);
  const actor = spawn(system, answer, "answerer");
  const ask = (n: number) => query(actor, (sender: Ref<number>) => ({ n, sender }), ASK_TIMEOUT_MS);
  return keepAsking(inFlight, ask, isSuccessor);
}

export function crowd(): Crowd {
  const actors: Ref<unknown>[] = [];
  const hear = () => tally.add();
  return {
    async spawn(size) {
      for (let made = 0; made < size; made++) actors.push(spawn(system, hear, `${actors.length}`));
    },
    rollCall: tally.job(() => actors.forEach((actor) => dispatch(actor, 1))),
  };
}

export function skynet(): Job {
  const report = (ctx: Context, sum: number) => {
    dispatch(ctx.parent, sum);
    stop(ctx.self);
  };
  // An actor's first message is its size, and the rest are its branches' sums.
  const node = (add: ((part: number) => void) | undefined, n: number, ctx: Context) => {
    if (add) add(n);
    else if (n === 1) report(ctx, 1);
    else {
      for (let branch = 0; branch < BRANCHES; branch++)
        dispatch(spawn(ctx.self, node, `${branch}`), n / BRANCHES);
      return sumBranches((sum) => report(ctx, sum));
    }
    return add;
  };
  const top = spawn(system, (_state: unknown, sum: number) => tally.finish(sum), "top");
  return tally.job((size) => dispatch(spawn(top, node, "root"), size));
}

export function restarts(): Job {
  const crash = (_state: unknown, left: number): unknown => {
    if (left === 0) return tally.finish();
    dispatch(actor, left - 1);
    throw new Error("crash");
  };
  const actor: Ref<number> = spawn(system, crash, "crasher", {
    initialStateFunc: () => tally.count++,
    onCrash: (_message, _error, ctx) => ctx.reset,
  });
  return tally.job((size) => dispatch(actor, size));
}
