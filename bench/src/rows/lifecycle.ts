// Starting, keeping and restarting actors.
import { strictEqual } from "node:assert";
import { nact, troupe, xstate } from "../contenders/index.ts";
import { elapsedMs, liveBytes, throughput } from "../harness/meters.ts";
import { defineRow } from "../harness/row.ts";
import type { Crowd } from "../work/population.ts";

/** Warms a crowd up, lets `meter` grow it by `size`, and then checks that every actor is alive. */
async function grow(crowd: Crowd, size: number, meter: () => Promise<number>): Promise<number> {
  const warmSize = size / 10;
  await crowd.spawn(warmSize);
  const figure = await meter();
  strictEqual(await crowd.rollCall(warmSize + size), warmSize + size);
  return figure;
}

export const lifecycleRows = [
  defineRow({
    id: "spawn",
    title: "Spawn 100,000",
    unit: "actors/s",
    size: { full: 100_000, quick: 20_000 },
    contenders: { troupe, nact, xstate },
    targets: [{ subject: "troupe", peers: ["nact", "xstate"], goal: "at_least", bound: 2 }],
    async measure(library, { size }) {
      const crowd = await library.crowd();
      return grow(crowd, size, async () => (size / (await elapsedMs(() => crowd.spawn(size)))) * 1000);
    },
  }),
  defineRow({
    id: "skynet",
    title: "Skynet with 1,000,000",
    note: "Only the leaves are counted. XState's actors are left to the collector; the others stop.",
    unit: "actors/s",
    size: { full: 1_000_000, quick: 10_000 },
    contenders: { troupe, nact, xstate },
    targets: [{ subject: "troupe", peers: ["nact", "xstate"], goal: "at_least", bound: 2 }],
    measure: async (library, scale) => throughput(await library.skynet(), scale),
  }),
  defineRow({
    id: "idle-actor",
    title: "Bytes for an idle actor",
    unit: "bytes",
    size: { full: 100_000, quick: 20_000 },
    contenders: { troupe, nact },
    targets: [{ subject: "troupe", peers: ["nact"], goal: "at_most", bound: 0.5 }],
    async measure(library, { size }) {
      const crowd = await library.crowd();
      return grow(crowd, size, async () => {
        const before = await liveBytes();
        await crowd.spawn(size);
        return ((await liveBytes()) - before) / size;
      });
    },
  }),
  defineRow({
    id: "restart",
    title: "Crash and restart",
    note: "The actor mails itself its next crash, then throws a new Error.",
    unit: "restarts/s",
    size: { full: 10_000, quick: 2000 },
    contenders: { troupe, nact },
    targets: [{ subject: "troupe", peers: ["nact"], goal: "at_least", bound: 2 }],
    measure: async (library, scale) => throughput(await library.restarts(), scale),
  }),
];
