import { receiveMessageOnPort } from "node:worker_threads";
import { expose } from "comlink";
import { Kernel } from "../kernel.ts";
import { statsOf } from "../system.ts";
import { survive } from "../thread-death.ts";
import { Vitals } from "../vitals.ts";
import { lagFor } from "./chaos.ts";
import { CloseWatch } from "./close-watch.ts";
import { PortLink } from "./port-link.ts";
import { type Control, endpoint, type Ports, type Shard } from "./shard.ts";
import { adoptShield, Shield } from "./shield.ts";
import { ThreadHost } from "./thread-host.ts";

/** Piscina's one task on this thread. It never ends, so the host takes any end for the thread's death. */
export default function serve(shard: Shard): Promise<never> {
  const { thread, poolSize } = shard;
  const ports = receiveMessageOnPort(shard.control)?.message as Ports;
  const everyone = Vitals.all(shard.memory, ports.length);
  const vitals = everyone[thread] as Vitals;
  vitals.reset();
  vitals.beat();
  setInterval(() => vitals.beat(), shard.heartbeatMs);

  adoptShield(new Shield(shard.shieldMemory));
  const watch = new CloseWatch(vitals);
  if (shard.closeWatchMs > 0) setTimeout(watch.hold(), shard.closeWatchMs);
  let standing: unknown;
  const host = new ThreadHost(() => (standing ??= watch.hold()));

  const kernel = new Kernel(host, { thread, poolSize, everyone });
  const lagMs = lagFor(shard.chaos, thread);
  ports.forEach((port, peer) => {
    if (!port) return;
    const link = new PortLink(port, host.queue, lagMs);
    link.onObituary = ({ death, port }) => survive(kernel, death, new PortLink(port, host.queue, lagMs));
    kernel.connect(peer, link);
  });

  const control: Control = {
    start: () => {},
    load: async (modules) => {
      await Promise.all(modules.map((module) => import(module)));
    },
    stats: () => statsOf(kernel),
  };
  expose(control, endpoint(shard.control));
  return new Promise(() => {});
}
