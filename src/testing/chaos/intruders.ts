// Finds the pure tool or pattern that reaches outside the simulation, so that it is not taken for a race.
import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { RunEvent } from "../../protocol/event.ts";
import { type Production, type Rehearsal, rehearse, type Take } from "./rehearsal.ts";
import type { Intruder } from "./report.ts";

/** Node's names for the resources behind timers, files, sockets, processes and threads. */
const OUTSIDE = /^(Timeout|Immediate|FSREQ|FILEHANDLE|TCP|UDP|GETADDRINFO|QUERYWRAP|PROCESSWRAP|WORKER)/;
/** A tool that tosses a coin can look the same twice. */
const REPEATS = 3;

/** A run, with the first function that started real I/O or a real timer in it. */
export async function rehearseWatched(
  production: Production,
  take: Take,
): Promise<{ rehearsal: Rehearsal; intruder: Intruder | undefined }> {
  const running = new AsyncLocalStorage<string>();
  let name: string | undefined;
  const hook = createHook({
    init(_id, type) {
      if (OUTSIDE.test(type)) name ??= running.getStore();
    },
  }).enable();
  try {
    const rehearsal = await rehearse(production, take, { watch: (fn, call) => running.run(fn, call) });
    return { rehearsal, intruder: name === undefined ? undefined : { name, why: "io" } };
  } finally {
    hook.disable();
    running.disable();
  }
}

/** Makes a run again. Gives who is to blame if it goes another way, or `"unexplained"`. */
export async function repeat(
  production: Production,
  take: Take,
  original: Rehearsal,
): Promise<Intruder | "unexplained" | undefined> {
  for (let count = 0; count < REPEATS; count++) {
    // The real clock must have moved, or a tool that reads it would look the same.
    await setTimeout(2);
    const { rehearsal, intruder } = await rehearseWatched(production, take);
    if (intruder) return intruder;
    const name = firstToDepart(original.value?.events ?? [], rehearsal.value?.events ?? []);
    if (name !== undefined && !production.standIns.faked.has(name)) return { name, why: "unstable" };
    if (rehearsal.trace.hash !== original.trace.hash) return "unexplained";
  }
  return undefined;
}

/** The innermost function at work where two journals part. */
function firstToDepart(ours: readonly RunEvent[], theirs: readonly RunEvent[]): string | undefined {
  const at = ours.findIndex((event, index) => !isDeepStrictEqual(event, theirs[index]));
  return authorOf(ours, at) ?? authorOf(theirs, at);
}

function authorOf(events: readonly RunEvent[], at: number): string | undefined {
  const event = events[at];
  if (!event || !("key" in event.payload)) return undefined;
  if (event.type === "tool:result") return event.payload.tool;
  const { key } = event.payload;
  return events
    .slice(0, at)
    .filter((use) => use.type === "tool:use")
    .findLast((use) => use.agent_id === event.agent_id && key.startsWith(`${use.payload.key}/`))?.payload
    .tool;
}
