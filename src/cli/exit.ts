import { fieldOf, toFailure } from "../protocol/errors.ts";
import { hasPrinted, note, notesWritten, print } from "./output.ts";
import { paintFor } from "./render/paint.ts";
import { jsonText, printable } from "./render/text.ts";
import { EXIT, type Reply } from "./reply.ts";

const EXIT_BY_ERROR = new Map<string, number>([
  ["bad_usage", EXIT.badInput],
  ["bad_input", EXIT.badInput],
  ["bad_store", EXIT.badInput],
  ["unknown_run", EXIT.badInput],
  ["run_busy", EXIT.badInput],
]);

export async function finish(reply: Reply, json: boolean): Promise<never> {
  if (json && "json" in reply) await print(`${jsonText(reply.json, 2)}\n`);
  else if (reply.text) await print(`${reply.text(paintFor(process.stdout))}\n`);
  return exit(reply.exitCode ?? EXIT.ok);
}

export async function fail(error: unknown, json: boolean): Promise<never> {
  await complain(error, json);
  return exit(EXIT_BY_ERROR.get(toFailure(error).code) ?? EXIT.failed);
}

/** Lets the signal end the process. An ordinary exit waits for every thread, and aborts if one is within SQLite. */
export async function dieOf(signal: NodeJS.Signals, error: unknown, json: boolean): Promise<void> {
  process.removeAllListeners(signal);
  await complain(error, json);
  await notesWritten();
  process.kill(process.pid, signal);
}

async function complain(error: unknown, json: boolean): Promise<void> {
  const { code, message } = toFailure(error);
  note(`${paintFor(process.stderr)("red", "troupe:")} ${printable(message)}\n`);
  if (json && !hasPrinted())
    await print(`${jsonText({ error: { code, message, problems: fieldOf(error, "problems") } }, 2)}\n`);
}

/** Does not wait for the event loop to empty, since a user's tool may have left a timer or a socket in it. */
async function exit(code: number): Promise<never> {
  await notesWritten();
  process.exit(code);
}
