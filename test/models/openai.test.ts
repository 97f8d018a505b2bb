import { getEventListeners, once } from "node:events";
import { inspect } from "node:util";
import { afterEach, describe, expect, test, vi } from "vitest";
import { retryAfterMs } from "../../src/models/failures.ts";
import { openAiAdapter } from "../../src/models/openai.ts";
import { decodeCaller } from "../../src/models/wire.ts";
import type { CallOptions, Endpoint } from "../../src/protocol/model.ts";
import { call, chunk, events, request, stubServer } from "./support.ts";

const HELLO = events(chunk({ content: "你好" }, "stop"));
const PART = events(chunk({ content: "a" }));
const KEY = "sk-not-a-real-key";

const ask = (endpoint: Endpoint, options?: Partial<CallOptions>) =>
  openAiAdapter("general", endpoint).complete(request(), call(options));
const answering = (status: number, body: string, headers = {}) =>
  stubServer((response) => response.writeHead(status, headers).end(body));

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

describe("a request", () => {
  test("carries the endpoint's key and headers, and names its caller to a local server", async () => {
    const { base_url, seen } = await answering(200, HELLO);
    await ask({ base_url: `${base_url}/`, api_key: KEY, headers: { "X-Title": "t" } });
    const { path, headers } = seen[0]!;
    expect(path).toBe("/v1/chat/completions");
    expect(headers).toMatchObject({ authorization: `Bearer ${KEY}`, "x-title": "t" });
    expect(decodeCaller(String(headers["x-troupe-caller"]))).toEqual(request().caller);
  });

  test("does not name its caller to any other server", async () => {
    const fetch = vi.fn((_url: string, _init: RequestInit) => Promise.resolve(new Response(HELLO)));
    vi.stubGlobal("fetch", fetch);
    await ask({ base_url: "https://localhost.invalid/v1" });
    expect(new Headers(fetch.mock.calls[0]![1].headers).has("x-troupe-caller")).toBe(false);
  });

  test("takes nothing from the OPENAI_ variables, prints nothing, and without a key sends none", async () => {
    for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "leak");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Extra: leak\nAuthorization: leak");
    vi.stubEnv("OPENAI_LOG", "debug");
    const printers = (["debug", "info", "warn", "error"] as const).map((level) => vi.spyOn(console, level));
    const { base_url, seen } = await answering(200, HELLO);
    await ask({ base_url });
    expect(JSON.stringify(seen)).not.toContain("leak");
    expect(seen[0]!.headers).not.toHaveProperty("authorization");
    for (const printer of printers) expect(printer).not.toHaveBeenCalled();
  });

  test("is made even when OPENAI_CUSTOM_HEADERS is malformed", async () => {
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "not a name: leak");
    const { base_url } = await answering(200, HELLO);
    await expect(ask({ base_url })).resolves.toMatchObject({ content: "你好" });
    expect(process.env["OPENAI_CUSTOM_HEADERS"]).toBe("not a name: leak");
  });

  test.each(["", "localhost:8080", "http://me:secret@localhost/v1"])("is never made to %j", (base_url) => {
    expect(() => openAiAdapter("general", { base_url })).toThrow(/"general": base_url must be/);
  });

  test("leaves no listener on its signal", async () => {
    const { signal } = new AbortController();
    await ask(await answering(200, HELLO), { signal });
    await ask(await answering(500, ""), { signal }).catch(() => {});
    expect(getEventListeners(signal, "abort")).toEqual([]);
  });
});

test.each([
  [
    "one JSON body after blank lines",
    '\n\n{"choices":[{"message":{"content":"你好"},"finish_reason":"stop"}]}',
  ],
  ["a stream with a BOM, comments and CRLF", `\uFEFF: keep-alive\n\n${HELLO}`.replaceAll("\n", "\r\n")],
  ["a stream without its last blank line", HELLO.trimEnd()],
])("an answer may be %s", async (_, body) => {
  await expect(ask(await answering(200, body))).resolves.toMatchObject({ content: "你好", usage: null });
});

describe("a failure", () => {
  test.each([
    [401, '{"error":{"message":"bad key"}}', "model_auth", false, "bad key"],
    [402, '{"error":"no balance"}', "model_quota", false, "no balance"],
    [429, '{"error":{"message":"pay","code":"insufficient_quota"}}', "model_quota", false, "credit"],
    [429, "", "rate_limited", true, "429"],
    [404, '{"detail":"Not Found"}', "model_not_found", false, "Not Found"],
    [
      400,
      '{"error":{"message":"no","type":"exceed_context_size_error"}}',
      "context_overflow",
      false,
      "window",
    ],
    [400, '{"object":"error","message":"bad field"}', "model_refused", false, "bad field"],
    [500, '{"error":{"message":"tools param requires --jinja flag"}}', "model_refused", false, "--jinja"],
    [502, "<h1>Bad Gateway</h1>", "model_error", true, "Bad Gateway"],
  ])("with status %i and body %s is %s, after one attempt", async (status, body, code, retryable, words) => {
    const server = await answering(status, body);
    const message = expect.stringContaining(words);
    await expect(ask(server)).rejects.toMatchObject({
      name: "TroupeError",
      status,
      code,
      retryable,
      message,
    });
    expect(server.seen).toHaveLength(1);
  });

  test.each([
    ["no finish reason", `${PART}data: [DONE]\n\n`, "stream_cut", true],
    ["half an event", HELLO.slice(0, 20), "stream_cut", true],
    ["only blank lines", "\n\n", "stream_cut", true],
    ["an error after the finish", HELLO + events({ error: { message: "lost" } }), "model_error", true],
    ["an error as its body", '{"error":{"code":429,"message":"slow"}}', "rate_limited", true],
    ["a chunk that is not JSON", `data: oops\n\n${HELLO}`, "model_error", true],
    ["a chunk of the wrong shape", `data: {"choices":[{"delta":{"tool_calls":7}}]}\n\n`, "stream_cut", true],
    ["a web page", "<!doctype html>", "model_error", false],
  ])("hides in a 200 with %s", async (_, body, code, retryable) => {
    await expect(ask(await answering(200, body))).rejects.toMatchObject({ code, retryable });
  });

  test("of the connection midway can be retried", async () => {
    const server = await stubServer((response) => response.write(PART));
    await expect(ask(server, { onDelta: server.close })).rejects.toMatchObject({
      code: "stream_cut",
      retryable: true,
    });
  });

  test("to connect names the URL and the cause", async () => {
    const server = await answering(200, HELLO);
    server.close();
    await expect(ask(server)).rejects.toMatchObject({
      code: "model_unreachable",
      retryable: true,
      message: expect.stringContaining(`${server.base_url}: connect ECONNREFUSED`),
    });
  });

  test("says how long to wait, however the server put it", async () => {
    const server = await answering(429, "", { "retry-after": "120" });
    await expect(ask(server)).rejects.toMatchObject({ retry_after_ms: 120_000 });
    const wait = (headers: Record<string, string>) => retryAfterMs(new Headers(headers), 1000);
    expect(wait({ "retry-after-ms": "250", "retry-after": "1" })).toBe(250);
    expect(wait({ "retry-after": new Date(5000).toUTCString() })).toBe(4000);
    expect(wait({ "retry-after": "soon" })).toBeUndefined();
  });

  test.each([
    ["an error echoes it", 401, JSON.stringify({ error: { message: `Bad key ${KEY}` } }), { api_key: KEY }],
    ["a chunk echoes it", 200, events({ error: KEY }), { api_key: KEY }],
    ["it was given as a header", 403, KEY, { headers: { "api-key": KEY } }],
    ["it cannot be sent", 200, HELLO, { api_key: `${KEY}\nmore` }],
  ])("never holds the key when %s", async (_, status, body, credentials) => {
    const { base_url } = await answering(status, body);
    const error = await ask({ base_url, ...credentials }).catch((thrown: unknown) => thrown);
    expect(inspect(error, { depth: null })).toContain("[redacted]");
    expect(inspect(error, { depth: null })).not.toContain(KEY);
  });
});

test.each(["before the headers", "midway"])("an abort %s gives its reason and hangs up", async (when) => {
  const controller = new AbortController();
  const reason = new Error("cancelled");
  const abort = () => controller.abort(reason);
  let hungUp: Promise<unknown> | undefined;
  const server = await stubServer((response) => {
    hungUp = once(response, "close");
    return when === "midway" ? response.write(PART) : abort();
  });
  await expect(ask(server, { signal: controller.signal, onDelta: abort })).rejects.toBe(reason);
  await hungUp;
});
