import { createLogUpdate } from "log-update";
import { note, setOverlay, writeRaw } from "./output.ts";
import type { Progress } from "./progress.ts";
import { openingLine } from "./render/lines.ts";
import { paintFor } from "./render/paint.ts";
import { frame } from "./render/table.ts";

const FRAME_MS = 80;

/** Standard error, past the diversion that erases the table. A terminal may give its size as 0. */
const screen = {
  isTTY: true,
  write: writeRaw,
  get columns() {
    return process.stderr.columns || 80;
  },
  get rows() {
    return process.stderr.rows || 24;
  },
};

/** Redraws by the clock and not for each event, so that a busy run costs no more to show. */
export function liveTable(): Progress {
  const update = createLogUpdate(screen as unknown as NodeJS.WriteStream, { showCursor: true });
  const paint = paintFor(process.stderr);
  let draw: (live: boolean) => string;
  let timer: NodeJS.Timeout;
  return {
    streams: true,
    start(runId, view) {
      note(`${paint("bold", openingLine(runId, view))}\n`);
      draw = (live) => frame(view, { ...screen, now: live ? Date.now() : view.updatedAt, live }, paint);
      setOverlay(() => update.clear());
      update(draw(true));
      timer = setInterval(() => update(draw(true)), FRAME_MS);
    },
    tell() {},
    stop() {
      clearInterval(timer);
      note(`${draw(false)}\n\n`);
      setOverlay(undefined);
    },
  };
}
