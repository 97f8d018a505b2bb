import { createHash } from "node:crypto";
import { setImmediate as microtasksDrained } from "node:timers/promises";
import { TroupeError } from "../../protocol/errors.ts";
import type { Kernel } from "../kernel.ts";
import { checkSupervision } from "../spec.ts";
import { ActorSystem, type System, type SystemOptions } from "../system.ts";
import { seededRandom } from "./random.ts";
import { World } from "./world.ts";

export interface SimulateOptions extends SystemOptions {
  /** The same seed gives the same run. By default 0. */
  readonly seed?: number;
  /** A scenario that takes more steps is failed as endless. By default a million. */
  readonly maxSteps?: number;
}

export interface Simulated<Value> {
  readonly value: Value;
  /** Equal for two runs that took the same steps. */
  readonly trace_hash: string;
}

/** Runs a scenario on the production kernel, with virtual time and threads and a seeded order of events. */
export async function simulate<Value>(
  scenario: (system: System) => Value | Promise<Value>,
  options: SimulateOptions = {},
): Promise<Simulated<Value>> {
  const { seed = 0, threads = 2, maxSteps = 1_000_000 } = options;
  checkSupervision(options.supervision);
  const choose = seededRandom(seed, 0);
  const world = new World(seededRandom(seed, 1), threads, options.reservedThreads);
  const system = new ActorSystem(world.kernels[0] as Kernel, world, threads, options.supervision);

  let settled = false;
  const outcome = (async () => {
    const value = await scenario(system);
    await system.close();
    return value;
  })();
  const settle = () => (settled = true);
  outcome.then(settle, settle);

  const trace = createHash("sha256");
  for (let steps = 0; ; steps++) {
    await microtasksDrained();
    if (settled) return { value: await outcome, trace_hash: trace.digest("hex").slice(0, 16) };
    if (steps >= maxSteps)
      throw new TroupeError("livelock", `The scenario had not ended after ${maxSteps} steps (seed ${seed}).`);
    const move = world.choices > 0 ? world.take(Math.floor(choose() * world.choices)) : world.nextDeadline();
    if (!move) {
      throw new TroupeError(
        "deadlock",
        `The scenario waits for something that no actor or timer will bring (seed ${seed}). Real timers and I/O do not run in a simulation.`,
      );
    }
    trace.update(`${move.describe()}\n`);
    move.make();
  }
}
