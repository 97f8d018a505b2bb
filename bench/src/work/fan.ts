// A hub sends 1 to each worker, waits until each has answered 2, and goes again. So the answers sum to the
// number of messages sent.
import type { Tally } from "./tally.ts";

export const WORKERS = 1000;

/** The hub's handler. Sending it 0 starts a round. */
export function gather(tally: Tally, scatter: () => void): (answer: number) => void {
  let awaited = 1;
  return (answer) => {
    tally.count += answer;
    if (--awaited > 0) return;
    const isDone = tally.count >= tally.goal;
    awaited = isDone ? 1 : WORKERS;
    if (isDone) tally.finish();
    else scatter();
  };
}
