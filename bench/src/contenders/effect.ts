// Effect has no actors as such: one is a fiber that drains a queue. Its "sync" scheduler runs on microtasks, which
// is faster than the default but never yields to I/O. Both are measured, and targets take the faster.
import { Deferred, Effect, Queue, Scheduler } from "effect";
import type { Job } from "../harness/meters.ts";
import { ASK_TIMEOUT_MS, isSuccessor } from "../work/asks.ts";
import { gather, WORKERS } from "../work/fan.ts";
import { relay, token, type Style, type Token } from "../work/ring.ts";
import { Tally } from "../work/tally.ts";

export function scheduled(mode: "async" | "sync") {
  const options = { scheduler: new Scheduler.MixedScheduler(mode) };
  const tally = new Tally();

  async function spawn<Message>(turn: (mailbox: Queue.Queue<Message>) => Effect.Effect<unknown>) {
    const mailbox = await Effect.runPromise(Queue.unbounded<Message>(), options);
    Effect.runFork(Effect.forever(turn(mailbox), { disableYield: true }), options);
    return mailbox;
  }

  const spawnPlain = <Message>(handle: (message: Message) => unknown) =>
    spawn<Message>((mailbox) => Effect.map(Queue.take(mailbox), handle));

  const spawnAsync = <Message>(handle: (message: Message) => unknown) =>
    spawn<Message>((mailbox) =>
      Effect.flatMap(Queue.take(mailbox), (message) =>
        Effect.promise(() => Promise.resolve(handle(message))),
      ),
    );

  async function ring(length: number, style: Style): Promise<Job> {
    const actors: Queue.Queue<Token>[] = [];
    for (let index = 0; index < length; index++) {
      const hop = relay(style, tally, (next) => Queue.offerUnsafe(actors[(index + 1) % length]!, next));
      actors.push(await (style === "async" ? spawnAsync(hop) : spawnPlain(hop)));
    }
    return tally.job((size) => Queue.offerUnsafe(actors[0]!, token(style, size)));
  }

  async function fan(): Promise<Job> {
    const workers: Queue.Queue<number>[] = [];
    const hub = await spawnPlain(
      gather(tally, () => {
        for (const worker of workers) Queue.offerUnsafe(worker, 1);
      }),
    );
    while (workers.length < WORKERS)
      workers.push(await spawnPlain((n: number) => Queue.offerUnsafe(hub, n + 1)));
    return tally.job(() => Queue.offerUnsafe(hub, 0));
  }

  /** The askers are fibers too, and a plain timer is cheaper than `Effect.timeout`, which forks more. */
  async function asks(inFlight: number): Promise<Job> {
    const actor = await spawnPlain(({ n, reply }: { n: number; reply: Deferred.Deferred<number> }) =>
      Deferred.doneUnsafe(reply, Effect.succeed(n + 1)),
    );
    return async (size) => {
      let next = 0;
      let right = 0;
      const ask = () => {
        const n = next++;
        const reply = Deferred.makeUnsafe<number>();
        const timer = setTimeout(() => Deferred.doneUnsafe(reply, Effect.die("timed out")), ASK_TIMEOUT_MS);
        Queue.offerUnsafe(actor, { n, reply });
        return Effect.map(Deferred.await(reply), (answer) => {
          clearTimeout(timer);
          return isSuccessor(n, answer);
        });
      };
      const lane = Effect.whileLoop({
        while: () => next < size,
        body: ask,
        step: (isRight) => (right += +isRight),
      });
      await Promise.all(Array.from({ length: inFlight }, () => Effect.runPromise(lane, options)));
      return right;
    };
  }

  return { ring, fan, asks };
}
