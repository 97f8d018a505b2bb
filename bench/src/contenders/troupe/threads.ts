import { createSystem } from "troupe/runtime";
import type { Echo } from "../../work/payloads.ts";
import { Remote } from "../workers/troupe-actor.ts";

/** A system with a started actor on each of its threads. */
export async function occupy(threads: number) {
  const system = await createSystem({ threads });
  const actors = Array.from({ length: threads }, (_, index) =>
    system.spawn(Remote, undefined, { placement: index + 1 }),
  );
  await Promise.all(actors.map((actor) => system.ask(actor, "echo", 0)));
  return { system, actors };
}

export async function echo(): Promise<Echo> {
  const { system, actors } = await occupy(1);
  const actor = actors[0]!;
  return (payload) => system.ask(actor, "echo", payload);
}

export async function cruncher(threads: number): Promise<(seed: number) => Promise<number>> {
  const { system, actors } = await occupy(threads);
  return (seed) => system.ask(actors[seed % threads]!, "crunch", seed);
}
