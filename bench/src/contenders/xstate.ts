// Callback actors, XState's lightest kind: no machine, and no snapshot to update.
import { createActor, fromCallback, type ActorRefFromLogic, type CallbackActorLogic } from "xstate";
import type { Job } from "../harness/meters.ts";
import { ASK_TIMEOUT_MS, isSuccessor, keepAsking } from "../work/asks.ts";
import { gather, WORKERS } from "../work/fan.ts";
import { BRANCHES, sumBranches, type Crowd } from "../work/population.ts";
import { relay, token, type Style, type Token } from "../work/ring.ts";
import { Tally } from "../work/tally.ts";

type Message<Value> = { type: "message"; value: Value };
type Actor<Value> = ActorRefFromLogic<CallbackActorLogic<Message<Value>>>;

const tally = new Tally();

function spawn<Value>(handle: (value: Value) => unknown): Actor<Value> {
  return createActor(
    fromCallback<Message<Value>>(({ receive }) => receive(({ value }) => handle(value))),
  ).start();
}

export function ring(length: number, style: Style): Job {
  const actors: Actor<Token>[] = Array.from({ length }, (_, index) =>
    spawn(relay(style, tally, (value) => actors[(index + 1) % length]!.send({ type: "message", value }))),
  );
  return tally.job((size) => actors[0]!.send({ type: "message", value: token(style, size) }));
}

export function fan(): Job {
  const hub = spawn(
    gather(tally, () => {
      for (const worker of workers) worker.send({ type: "message", value: 1 });
    }),
  );
  const work = (n: number) => hub.send({ type: "message", value: n + 1 });
  const workers = Array.from({ length: WORKERS }, () => spawn(work));
  return tally.job(() => hub.send({ type: "message", value: 0 }));
}

/** XState has no ask. This is the least that makes one: a promise, a timer and a callback. */
export function asks(inFlight: number): Job {
  const actor = spawn(({ n, reply }: { n: number; reply: (answer: number) => void }) => reply(n + 1));
  const ask = (n: number) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("timed out")), ASK_TIMEOUT_MS);
      const reply = (answer: number) => {
        clearTimeout(timer);
        resolve(answer);
      };
      actor.send({ type: "message", value: { n, reply } });
    });
  return keepAsking(inFlight, ask, isSuccessor);
}

export function crowd(): Crowd {
  // Children share their parent's system, where each root would make its own.
  const parent = spawn(() => {});
  const actors: Actor<number>[] = [];
  const hear = () => tally.add();
  const logic = fromCallback<Message<number>>(({ receive }) => receive(hear));
  return {
    async spawn(size) {
      for (let made = 0; made < size; made++) actors.push(createActor(logic, { parent }).start());
    },
    rollCall: tally.job(() => actors.forEach((actor) => actor.send({ type: "message", value: 1 }))),
  };
}

/** Each actor is a root that holds its parent's reference, so a finished branch can be collected at once. */
export function skynet(): Job {
  type Input = { parent: Actor<number>; size: number };
  const node: CallbackActorLogic<Message<number>, Input> = fromCallback(({ input, self, receive }) => {
    const report = (value: number) => input.parent.send({ type: "message", value });
    if (input.size === 1) return report(1);
    const add = sumBranches(report);
    receive(({ value }) => add(value));
    for (let branch = 0; branch < BRANCHES; branch++) {
      createActor(node, { input: { parent: self, size: input.size / BRANCHES } }).start();
    }
  });
  const parent = spawn((sum: number) => tally.finish(sum));
  return tally.job((size) => createActor(node, { input: { parent, size } }).start());
}
