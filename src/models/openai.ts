import { APIConnectionError, APIError } from "openai";
import { InputError, type TroupeError } from "../protocol/errors.ts";
import type { CallOptions, Completion, Endpoint, ModelAdapter } from "../protocol/model.ts";
import { Assembly } from "./assembly.ts";
import { BodyReader } from "./body-reader.ts";
import { createClient } from "./client.ts";
import { type Callee, refused, retryAfterMs, streamCut, unreachable, unsendable } from "./failures.ts";
import { requestBody } from "./request-body.ts";
import { CALLER_HEADER, encodeCaller } from "./wire.ts";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const SECRET_HEADER = /auth|key|token|secret|cookie/i;

/** A model on any OpenAI-compatible server. Each call is one streamed attempt: the engine does the retrying. */
export function openAiAdapter(id: string, endpoint: Endpoint): ModelAdapter {
  const url = baseUrlOf(id, endpoint);
  const client = createClient(endpoint);
  const secrets = secretsOf(endpoint);
  // The names of runs and nodes stay on this machine.
  const namesCaller = LOOPBACK.test(url.hostname);
  return {
    id,
    async complete(request, options) {
      const { signal, onDelta } = options;
      signal.throwIfAborted();
      const callee = { model: request.model, secrets };
      // The SDK never takes its listener off a signal, so it gets one that dies with the call.
      const call = new AbortController();
      const abort = () => call.abort();
      signal.addEventListener("abort", abort);
      try {
        const response = await client
          .post("/chat/completions", {
            body: requestBody(request, endpoint),
            headers: namesCaller ? { [CALLER_HEADER]: encodeCaller(request.caller) } : undefined,
            signal: call.signal,
          })
          .asResponse()
          .catch((error: unknown) => Promise.reject(requestFailure(callee, url, error)));
        return await read(response, new Assembly(callee, request.messages, onDelta), options);
      } catch (error) {
        // Hanging up stops a server that is still generating, and billing.
        abort();
        throw signal.aborted ? signal.reason : error;
      } finally {
        signal.removeEventListener("abort", abort);
      }
    },
  };
}

async function read(
  response: Response,
  assembly: Assembly,
  { signal, onLife }: CallOptions,
): Promise<Completion> {
  const body = new BodyReader(assembly);
  const stream = (response.body as ReadableStream<Uint8Array> | null)?.getReader();
  const cut = (error: unknown) => Promise.reject(streamCut(assembly.callee, error));
  for (;;) {
    const next = await stream?.read().catch(cut);
    if (next === undefined || next.done) return body.finish();
    body.push(next.value);
    onLife?.(assembly.begun);
    signal.throwIfAborted();
  }
}

function requestFailure(callee: Callee, url: URL, error: unknown): TroupeError {
  if (error instanceof APIConnectionError) return unreachable(callee, url.origin + url.pathname, error);
  if (!(error instanceof APIError)) return unsendable(callee, error);
  const { status, headers, error: body } = error as APIError;
  return refused(callee, { status, body, retry_after_ms: headers && retryAfterMs(headers, Date.now()) });
}

/** Checked here because the SDK takes an empty URL to mean OpenAI's, and would send the key there. */
function baseUrlOf(id: string, { base_url }: Endpoint): URL {
  const url = URL.canParse(base_url) ? new URL(base_url) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.username + url.password + url.search === "") return url;
  throw new InputError(`Model "${id}"`, [
    "base_url must be an http or https URL with no password or query, such as http://localhost:8080/v1.",
  ]);
}

/** Word by word, since a server may echo a token without its scheme. */
function secretsOf({ api_key = "", headers = {} }: Endpoint): string[] {
  const values = Object.entries(headers).flatMap(([name, value]) => (SECRET_HEADER.test(name) ? value : []));
  return [api_key, ...values].flatMap((value) => value.replace(/^(Bearer|Basic) /i, "").match(/\S+/g) ?? []);
}
