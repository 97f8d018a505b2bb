// Standard output holds a command's answer and nothing else. All the rest goes to standard error.
import { fieldOf } from "../protocol/errors.ts";

const writeOut = process.stdout.write.bind(process.stdout);
/** Writes to standard error without disturbing the overlay. Only the overlay itself should. */
export const writeRaw = process.stderr.write.bind(process.stderr);

let printed = false;
let eraseOverlay: (() => void) | undefined;

/** Turns whatever a user's config or tool prints, on any thread, into a note. */
export function claimStandardOutput(): void {
  const divert = (...args: Parameters<typeof writeRaw>) => {
    eraseOverlay?.();
    writeRaw(...args);
    // A worker's piped output would otherwise wait for the wrong stream to drain.
    return true;
  };
  for (const stream of [process.stdout, process.stderr]) {
    stream.write = divert as typeof writeRaw;
    // `print` hears of its own failures, and a note that nobody reads is no reason to stop a run.
    stream.on("error", () => {});
  }
}

/** Resolves once the text has left the process: with false if the reader has gone, as `head` does. */
export function print(text: string): Promise<boolean> {
  printed = true;
  return new Promise((resolve, reject) =>
    writeOut(text, (error) =>
      error && fieldOf(error, "code") !== "EPIPE" ? reject(error) : resolve(!error),
    ),
  );
}

export function hasPrinted(): boolean {
  return printed;
}

export function note(text: string): void {
  process.stderr.write(text);
}

export function notesWritten(): Promise<void> {
  return new Promise((resolve) => writeRaw("", () => resolve()));
}

/** An overlay, such as the live table, is erased before each note, which then stays above it. */
export function setOverlay(erase: (() => void) | undefined): void {
  eraseOverlay = erase;
}
