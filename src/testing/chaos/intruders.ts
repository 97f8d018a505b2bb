// Finds the pure tool or pattern that reaches outside the simulation, so that it is not taken for a race.
import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { RunEvent } from "../../protocol/event.ts";
import { type Production, type Rehearsal, rehearse, type Take } from "./rehearsal.ts";
import type { Intruder } from "./report.ts";
import type { Watch } from "./stand-ins.ts";

/** Node's names for the resources behind timers, files, sockets, processes and threads. */
const OUTSIDE = /^(Timeout|Immediate|FSREQ|FILEHANDLE|TCP|UDP|GETADDRINFO|QUERYWRAP|PROCESSWRAP|WORKER)/;
/** Compression and cryptography, which are out of reach only when they are done on Node's thread pool. */
const POOLED = /^ZLIB|REQUEST$/;
/** A tool that tosses a coin can look the same twice. */
const REPEATS = 3;

interface Call {
  readonly name: string;
  /** The types of the async resources that it made. */
  readonly resources: Set<string>;
  returned: boolean;
}

/** A run, with the first function that started real I/O or a real timer in it. */
export async function rehearseWatched(
  production: Production,
  take: Take,
): Promise<{ rehearsal: Rehearsal; intruder: Intruder | undefined }> {
  const running = new AsyncLocalStorage<Call>();
  const calls: Call[] = [];
  const watch: Watch = (name, run) => {
    const call = { name, resources: new Set<string>(), returned: false };
    calls.push(call);
    const result = running.run(call, run);
    // Watched from the side, so that the run takes the very steps of an unwatched one.
    void Promise.allSettled([result]).then(() => (call.returned = true));
    return result;
  };
  const hook = createHook({ init: (_id, type) => void running.getStore()?.resources.add(type) }).enable();
  try {
    const rehearsal = await rehearse(production, take, { watch });
    const name = calls.find((call) => reachesOutside(call, take))?.name;
    return { rehearsal, intruder: name === undefined ? undefined : { name, why: "io" } };
  } finally {
    hook.disable();
    running.disable();
  }
}

function reachesOutside({ resources, returned }: Call, { faults }: Take): boolean {
  // A fault can cut any call short.
  const isStuck = !returned && !faults;
  return [...resources].some((type) => OUTSIDE.test(type) || (isStuck && POOLED.test(type)));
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
