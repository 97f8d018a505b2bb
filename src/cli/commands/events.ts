import type { Flags } from "../flags.ts";
import { print } from "../output.ts";
import { jsonText } from "../render/text.ts";
import type { Reply } from "../reply.ts";
import { withRun } from "../session.ts";
import { settingsForReading } from "../settings.ts";

interface EventFlags extends Flags {
  readonly from?: number;
  readonly follow?: boolean;
}

/** Prints as it reads, even the array of `--json`, since a journal may not fit in one string. */
export async function events(flags: EventFlags, prefix: string): Promise<Reply> {
  const { from, follow = false, json } = flags;
  await withRun(await settingsForReading(flags), prefix, async (engine, runId) => {
    const found = engine.events(runId, { from, follow });
    for await (const piece of json ? asArray(found) : asLines(found)) if (!(await print(piece))) break;
  });
  return {};
}

async function* asLines(values: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const value of values) yield `${jsonText(value)}\n`;
}

async function* asArray(values: AsyncIterable<unknown>): AsyncGenerator<string> {
  let count = 0;
  for await (const value of values) yield `${count++ === 0 ? "[" : ","}\n${jsonText(value)}`;
  yield count === 0 ? "[]\n" : "\n]\n";
}
