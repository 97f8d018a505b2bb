import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { WireChunk, WireMessage, WireRequest } from "../../src/models/wire.ts";
import type { CallOptions, ModelRequest, ToolSpec } from "../../src/protocol/model.ts";

export const TOOL: ToolSpec = { name: "read", description: "Read a file", parameters: { type: "object" } };

export function request(fields: Partial<ModelRequest> = {}): ModelRequest {
  return {
    model: "m",
    messages: [{ role: "user", content: "Hello" }],
    tools: [],
    caller: { run_id: "r", node_id: "设计", role: "coder", attempt: 1 },
    ...fields,
  };
}

export function call(fields: Partial<CallOptions> = {}): CallOptions {
  return { signal: new AbortController().signal, sleep: () => Promise.resolve(), ...fields };
}

export function chunk(delta: WireMessage, finish_reason?: string): WireChunk {
  return { choices: [{ delta, finish_reason }] };
}

export function events(...chunks: WireChunk[]): string {
  return chunks.map((each) => `data: ${JSON.stringify(each)}\n\n`).join("");
}

/** A loopback server that lasts for one test, and remembers what it was sent. */
export async function stubServer(answer: (response: ServerResponse) => unknown) {
  const seen: { path?: string; headers: IncomingHttpHeaders; body: WireRequest }[] = [];
  const server = createServer(async (incoming, response) => {
    seen.push({ path: incoming.url, headers: incoming.headers, body: (await json(incoming)) as WireRequest });
    answer(response);
  });
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { base_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, seen, close };
}
