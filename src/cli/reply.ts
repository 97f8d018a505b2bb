import type { Paint } from "./render/paint.ts";

export const EXIT = { ok: 0, failed: 1, badInput: 2, paused: 3 } as const;

/** What a command has to say at its end, as JSON and as text. It may leave out what was not asked for. */
export interface Reply {
  readonly json?: unknown;
  readonly text?: (paint: Paint) => string;
  /** By default 0. */
  readonly exitCode?: number;
}
