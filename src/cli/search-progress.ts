import { formatCount } from "../plans/wording.ts";
import { note, setOverlay, writeRaw } from "./output.ts";

const FRAME_MS = 80;
const ERASE_LINE = "\r\u001b[K";

export interface SearchProgress {
  show(made: number, planned: number): void;
  stop(): void;
}

/** A counter on a terminal, and one line elsewhere. */
export function searchProgress(): SearchProgress {
  const redraws = process.stderr.isTTY && process.env["TERM"] !== "dumb";
  let drawnAt = -Infinity;
  if (redraws) setOverlay(() => writeRaw(ERASE_LINE));
  return {
    show(made, planned) {
      if (drawnAt > -Infinity && (!redraws || performance.now() - drawnAt < FRAME_MS)) return;
      drawnAt = performance.now();
      const runs = `${formatCount(planned)} simulated runs`;
      note(redraws ? `Searching: ${formatCount(made)} of ${runs}` : `Searching schedules and faults.\n`);
    },
    stop() {
      note("");
      setOverlay(undefined);
    },
  };
}
