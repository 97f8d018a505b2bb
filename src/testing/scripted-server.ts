import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { CALLER_HEADER, type WireChunk, type WireRequest } from "../models/wire.ts";
import { messageOf } from "../protocol/errors.ts";
import type { ModelRequest } from "../protocol/model.ts";
import { answerOf, bodyOf, chunksOf } from "./scripted-answer.ts";
import { requestOf } from "./scripted-request.ts";
import type { DetailedReply } from "./scripted-script.ts";

export interface ScriptedServer {
  /** A base URL, which ends in /v1. */
  readonly url: string;
  /** Stops listening and drops every open connection. */
  close(): Promise<void>;
}

type Respond = (request: ModelRequest) => Promise<DetailedReply>;

/** An HTTP response, written part by part over `delayMs`. */
interface Transmission {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | number>>;
  readonly parts: readonly string[];
  readonly delayMs?: number;
}

const ROUTE = "/v1/chat/completions";
const JSON_TYPE = { "content-type": "application/json" };
/** Room for a thousand agents that connect at once. */
const BACKLOG = 4096;

export async function serve(respond: Respond, chunkSize: number): Promise<ScriptedServer> {
  // Idle connections are left for the client to close, so that none is dropped just as it is reused.
  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    void handle(incoming, respond, chunkSize)
      .catch((error: unknown) => refusal({ status: 400, message: messageOf(error) }))
      .then((transmission) => transmission && transmit(transmission, response));
  });
  await once(server.listen(0, "127.0.0.1", BACKLOG), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** Decides what to send, which for a stall is nothing. */
async function handle(
  incoming: IncomingMessage,
  respond: Respond,
  chunkSize: number,
): Promise<Transmission | undefined> {
  if (incoming.method !== "POST" || incoming.url !== ROUTE) {
    return refusal({ status: 404, message: `The scripted server answers only POST ${ROUTE}.` });
  }
  const body = (await json(incoming)) as WireRequest;
  const request = requestOf(body, incoming.headers[CALLER_HEADER]?.toString());
  const reply = await respond(request);
  if (reply.stall) return undefined;
  const delayMs = reply.delay_ms;
  if (reply.error) return { ...refusal(reply.error), delayMs };

  const answer = answerOf(reply, request);
  if (!body.stream) {
    const text = serializer("chat.completion", body.model)(bodyOf(answer));
    const parts = [reply.cut ? text.slice(0, text.length / 2) : text];
    return { status: 200, headers: JSON_TYPE, parts, delayMs };
  }
  const serialize = serializer("chat.completion.chunk", body.model);
  const parts = chunksOf(answer, chunkSize, reply.cut).map((chunk) => `data: ${serialize(chunk)}\n\n`);
  if (!reply.cut) parts.push("data: [DONE]\n\n");
  return { status: 200, headers: { "content-type": "text/event-stream" }, parts, delayMs };
}

/** The fields that every chunk repeats are serialized once. */
function serializer(object: string, model: string): (chunk: WireChunk) => string {
  const head = JSON.stringify({ id: "chatcmpl-scripted", object, created: 0, model }).slice(0, -1);
  return (chunk) => `${head},${JSON.stringify(chunk).slice(1)}`;
}

function refusal({ status, message, retry_after_ms: ms }: NonNullable<DetailedReply["error"]>): Transmission {
  if (!(status >= 400 && status < 600)) throw new Error(`A scripted error cannot have status ${status}.`);
  const wait = ms !== undefined && { "retry-after-ms": ms, "retry-after": Math.ceil(ms / 1000) };
  return { status, headers: { ...JSON_TYPE, ...wait }, parts: [JSON.stringify({ error: { message } })] };
}

/** Each tick sends all that is due by the clock, so late timers do not add up. */
function transmit({ status, headers, parts, delayMs = 0 }: Transmission, response: ServerResponse): void {
  if (response.destroyed) return;
  response.writeHead(status, headers);
  const start = performance.now();
  let sent = 0;
  let timer: NodeJS.Timeout | undefined;
  const tick = () => {
    const elapsed = performance.now() - start;
    if (elapsed >= delayMs) return void response.end(parts.slice(sent).join(""));
    const due = Math.floor((parts.length * elapsed) / delayMs);
    if (due > sent) response.write(parts.slice(sent, due).join(""));
    sent = due;
    timer = setTimeout(tick, Math.ceil((delayMs * (sent + 1)) / parts.length - elapsed));
  };
  response.once("close", () => clearTimeout(timer));
  tick();
}
