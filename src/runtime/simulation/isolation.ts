import { setImmediate } from "node:timers";

/** Writing to a terminal or to a test runner changes nothing in a scenario. */
const HARMLESS = /^(TTY|Pipe|MessagePort|WriteWrap|SimpleWriteWrap)/;
const STRAY_EVENTS = ["uncaughtException", "unhandledRejection"] as const;

// Taken now, before a test can put fakes in their place.
const [immediately, nextTick] = [setImmediate, process.nextTick.bind(process)];

let queue: Promise<unknown> = Promise.resolve();
/** Whether anyone else has queued a tick since `settled` last looked. */
let ticked = false;

export interface Isolated<Result> {
  readonly result: Result;
  /** What was thrown or rejected with nobody to catch it. */
  readonly strays: readonly unknown[];
}

/**
 * Runs work with the thread to itself. A run never lets the event loop turn, so no real timer or I/O can steer it,
 * and any that appears meanwhile is its own.
 */
export function alone<Result>(work: () => Promise<Result>): Promise<Isolated<Result>> {
  const turn = queue.then(
    () =>
      new Promise<Isolated<Result>>((resolve, reject) => {
        const strays: unknown[] = [];
        let giveBack: () => void;
        let outcome: Promise<Result>;
        // Node reports unhandled rejections between two immediates, and lets nothing else come between these two.
        immediately(() => {
          giveBack = takeOverProcess(strays);
          outcome = Promise.resolve().then(work);
          outcome.catch(ignore);
        });
        immediately(() => {
          giveBack();
          outcome.then((result) => resolve({ result, strays }), reject);
        });
      }),
  );
  queue = turn.then(ignore, ignore);
  return turn;
}

function ignore(): void {}

/** Counts ticks, and keeps a run's stray errors from ending the process. Gives the function that undoes both. */
function takeOverProcess(strays: unknown[]): () => void {
  const events: NodeJS.EventEmitter = process;
  const keep = (error: unknown) => strays.push(error);
  const listeners = STRAY_EVENTS.map((event) => [event, events.rawListeners(event)] as const);
  for (const event of STRAY_EVENTS) events.removeAllListeners(event).on(event, keep);
  const own = Object.getOwnPropertyDescriptor(process, "nextTick") as PropertyDescriptor;
  process.nextTick = countedTick;
  return () => {
    Object.defineProperty(process, "nextTick", own);
    for (const [event, earlier] of listeners) {
      events.off(event, keep);
      for (const listener of earlier) events.on(event, listener as () => void);
    }
  };
}

function countedTick(...call: Parameters<typeof nextTick>): void {
  ticked = true;
  nextTick(...call);
}

/**
 * Resolves once every chain of promises and ticks has gone as far as it can. A tick that is queued from a microtask
 * follows all microtasks, but streams and the like go on from tick to tick.
 */
export async function settled(): Promise<void> {
  for (;;) {
    await new Promise((resolve) => nextTick(resolve));
    if (!ticked) return;
    ticked = false;
  }
}

/** Gives a function that names a real timer or I/O begun since now, if there is one. */
export function watchForForeignWork(): (failed: boolean) => string | undefined {
  const before = process.getActiveResourcesInfo();
  const count = (kinds: readonly string[], kind: string) => kinds.filter((other) => other === kind).length;
  return (failed) => {
    // Collecting a native addon's object also queues an immediate, so one is blamed only for a run that went wrong.
    const now = process.getActiveResourcesInfo().filter((kind) => failed || kind !== "Immediate");
    const kind = now.find((kind) => !HARMLESS.test(kind) && count(now, kind) > count(before, kind));
    return kind && (kind === "Timeout" || kind === "Immediate" ? "a real timer" : `real I/O (${kind})`);
  };
}
