import { Assembly } from "../models/assembly.ts";
import { refused } from "../models/failures.ts";
import { InputError, messageOf } from "../protocol/errors.ts";
import type { CallOptions, Completion, ModelAdapter, ModelRequest } from "../protocol/model.ts";
import { answerOf, chunksOf } from "./scripted-answer.ts";
import { type DetailedReply, replyTo, type Script } from "./scripted-script.ts";
import type { ScriptedServer } from "./scripted-server.ts";

export type { Cast, DetailedReply, Reply, Script } from "./scripted-script.ts";
export type { ScriptedServer };

export interface ScriptedOptions {
  /** False leaves `requests` empty, so that memory stays level over many calls. */
  readonly record?: boolean;
  /** Characters in each streamed chunk. By default 16. */
  readonly chunkSize?: number;
}

export interface ScriptedModel extends ModelAdapter {
  /** Every request so far, in process or over HTTP, in order of arrival. */
  readonly requests: readonly ModelRequest[];
  /** Serves the same script as an OpenAI-compatible server, on a free port of 127.0.0.1. */
  listen(): Promise<ScriptedServer>;
}

/**
 * A model that says what it is told to. In process it uses no timer and no I/O, so it runs under virtual time.
 *
 *     scriptedModel({
 *       roles: { coder: [{ tool_calls: [{ name: "read", arguments: { path: "a.ts" } }] }, "Done."] },
 *       default: { json: { approved: true }, delay_ms: 200 },
 *     });
 */
export function scriptedModel(script?: Script, options: ScriptedOptions = {}): ScriptedModel {
  const { record = true, chunkSize = 16 } = options;
  if (!(chunkSize >= 1)) throw new InputError("scriptedModel", ["chunkSize must be at least 1."]);
  const requests: ModelRequest[] = [];

  function respond(request: ModelRequest): Promise<DetailedReply> {
    // An agent goes on adding to its history after the call.
    if (record) requests.push({ ...request, messages: [...request.messages] });
    // A 400, because no retry mends a script.
    return replyTo(request, script).catch((error: unknown) => ({
      error: { status: 400, message: `The script threw: ${messageOf(error)}` },
    }));
  }

  async function play(request: ModelRequest, { signal, sleep, onDelta }: CallOptions): Promise<Completion> {
    const reply = await respond(request);
    if (reply.stall) return new Promise(() => {});
    if (reply.delay_ms && !signal.aborted) await sleep(reply.delay_ms);
    signal.throwIfAborted();
    const callee = { model: request.model, secrets: [] };
    if (reply.error) {
      const { status, message, retry_after_ms } = reply.error;
      throw refused(callee, { status, body: { message }, retry_after_ms });
    }
    const assembly = new Assembly(callee, request.messages, onDelta);
    for (const chunk of chunksOf(answerOf(reply, request), chunkSize, reply.cut)) assembly.add(chunk);
    return assembly.finish();
  }

  return {
    id: "scripted",
    max_in_flight: Number.MAX_SAFE_INTEGER,
    requests,
    complete: (request, call) => untilAborted(call.signal, () => play(request, call)),
    listen: async () => (await import("./scripted-server.ts")).serve(respond, chunkSize),
  };
}

function untilAborted<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort, { once: true });
    work()
      .finally(() => signal.removeEventListener("abort", abort))
      .then(resolve, reject);
  });
}
