// Actors on worker threads.
import { ok } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { idleCpu, median, throughput } from "../harness/meters.ts";
import { defineRow, type Row } from "../harness/row.ts";
import { keepAsking } from "../work/asks.ts";
import { crunch } from "../work/crunch.ts";
import { envelopes, texts, tiny, type Echo, type Payloads } from "../work/payloads.ts";

const troupe = () => import("../contenders/troupe/threads.ts");
const piscina = () => import("../contenders/piscina.ts");
const comlink = () => import("../contenders/comlink.ts");
const postMessage = () => import("../contenders/post-message.ts");

const CRUNCH_SEEDS = 8;

function echoRow(id: string, what: string, payloads: () => Payloads, bound: number): Row {
  return defineRow({
    id,
    title: `Ask across threads, ${what}, 1,000 in flight`,
    note: "One worker thread each, which sends the payload back.",
    unit: "asks/s",
    size: { full: 20_000, quick: 10_000 },
    contenders: { troupe, piscina, comlink },
    targets: [{ subject: "troupe", peers: ["piscina", "comlink"], goal: "at_least", bound }],
    async measure(library, scale) {
      const { make, isEcho } = payloads();
      const echo = await library.echo();
      // The thread's start must not use up the warm-up.
      await echo(0);
      const job = keepAsking(1000, (n) => echo(make(n)), isEcho);
      return throughput(job, scale);
    },
  });
}

async function medianMicroseconds(echo: Echo, trips: number): Promise<number> {
  const times: number[] = [];
  for (let n = 0; n < trips; n++) {
    const start = performance.now();
    const reply = await echo(n);
    times.push(performance.now() - start);
    ok(reply === n, "wrong result");
  }
  return median(times) * 1000;
}

export const threadRows = [
  echoRow("threads-tiny", "tiny message", tiny, 5),
  echoRow("threads-envelope", "443-byte envelope", envelopes, 2),
  echoRow("threads-text", "20 KB of text", texts, 2),
  defineRow({
    id: "threads-round-trip",
    title: "Round trip across threads, median",
    unit: "µs",
    size: { full: 10_000, quick: 3000 },
    contenders: { troupe, postMessage },
    targets: [{ subject: "troupe", peers: ["postMessage"], goal: "at_most", bound: 1.3 }],
    async measure(library, { size }) {
      const echo = await library.echo();
      await medianMicroseconds(echo, size / 2);
      return medianMicroseconds(echo, size);
    },
  }),
  defineRow({
    id: "threads-cpu",
    title: "CPU-bound handlers on two threads",
    unit: "asks/s",
    size: { full: 400, quick: 100 },
    contenders: {
      troupe: async () => (await troupe()).cruncher(2),
      "troupe-one-thread": async () => (await troupe()).cruncher(1),
    },
    targets: [{ subject: "troupe", peers: ["troupe-one-thread"], goal: "at_least", bound: 1.8 }],
    measure(ask, scale) {
      const expected = Array.from({ length: CRUNCH_SEEDS }, (_, seed) => crunch(seed));
      const isRight = (n: number, answer: number) => answer === expected[n % CRUNCH_SEEDS];
      const job = keepAsking(scale.size, (n) => ask(n % CRUNCH_SEEDS), isRight);
      return throughput(job, scale);
    },
  }),
  defineRow({
    id: "threads-idle",
    title: "CPU of two idle threads and their host",
    unit: "% of a core",
    size: { full: 3000, quick: 1000 },
    contenders: { troupe },
    targets: [{ subject: "troupe", peers: [], goal: "at_most", bound: 1 }],
    async measure(library, { size: durationMs }) {
      const { system, actors } = await library.occupy(2);
      // V8 goes on compiling for a moment after the threads start.
      await sleep(500);
      const percent = await idleCpu(durationMs);
      for (const actor of actors) ok((await system.ask(actor, "echo", 1)) === 1, "wrong result");
      return percent;
    },
  }),
];
