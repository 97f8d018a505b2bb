import type { RunEvent } from "../protocol/event.ts";
import { note } from "./output.ts";
import { eventLine, openingLine } from "./render/lines.ts";
import type { RunView } from "./run-view.ts";

/** Shows a run on standard error as it goes. */
export interface Progress {
  /** Whether it shows answers as they stream. */
  readonly streams: boolean;
  start(runId: string, view: RunView): void;
  /** The view has the event already. */
  tell(event: RunEvent): void;
  stop(): void;
}

export async function openProgress(): Promise<Progress> {
  const redraws = process.stderr.isTTY && process.env["TERM"] !== "dumb";
  return redraws ? (await import("./live-table.ts")).liveTable() : plainLines();
}

function plainLines(): Progress {
  let shown: RunView;
  return {
    streams: false,
    start(runId, view) {
      shown = view;
      note(`${openingLine(runId, view)}\n`);
    },
    tell(event) {
      const line = eventLine(event, shown);
      if (line !== undefined) note(`${line}\n`);
    },
    stop: () => note("\n"),
  };
}
