import { getEventListeners } from "node:events";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openAiAdapter } from "../../src/models/openai.ts";
import type { ChatMessage, Endpoint, ModelAdapter, ModelRequest } from "../../src/protocol/model.ts";
import { type Reply, type ScriptedModel, scriptedModel } from "../../src/testing/scripted-model.ts";
import { call, request, TOOL } from "../models/support.ts";

async function listen(model: ScriptedModel) {
  const server = await model.listen();
  onTestFinished(() => server.close());
  return server;
}

async function overHttp(model: ScriptedModel, endpoint?: Partial<Endpoint>): Promise<ModelAdapter> {
  return openAiAdapter("scripted", { base_url: (await listen(model)).url, ...endpoint });
}

describe.each<[string, (model: ScriptedModel) => ModelAdapter | Promise<ModelAdapter>]>([
  ["in process", (model) => model],
  ["streamed over HTTP", overHttp],
  ["as one HTTP body", (model) => overHttp(model, { body: { stream: false } })],
])("a scripted model %s", (_, connect) => {
  const ask = async (model: ScriptedModel, fields?: Partial<ModelRequest>) =>
    (await connect(model)).complete(request(fields), call());

  test("with no script says that it is scripted, and names the node", async () => {
    expect((await ask(scriptedModel())).content).toMatch(/scripted.*设计/);
  });

  test("gives each conversation its replies in turn, and repeats the last", async () => {
    const model = scriptedModel(["first", "second"]);
    const after = async (turns: number) => {
      const messages = Array<ChatMessage>(turns).fill({ role: "assistant", content: "" });
      return (await ask(model, { messages })).content;
    };
    expect(await Promise.all([1, 0, 5, 0].map(after))).toEqual(["second", "first", "second", "first"]);
  });

  test("chooses by node, then by role, then the default", async () => {
    const model = scriptedModel({
      nodes: { a: "node" },
      roles: { coder: ["role"] },
      default: async () => "rest",
    });
    const as = async (node_id: string, role: string) =>
      (await ask(model, { caller: { ...request().caller, node_id, role } })).content;
    const answers = [await as("a", "coder"), await as("constructor", "coder"), await as("b", "tester")];
    expect(answers).toEqual(["node", "role", "rest"]);
  });

  test("plays every part of a reply", async () => {
    const usage = { input_tokens: 9, output_tokens: 5, cached_tokens: 3, reasoning_tokens: 1 };
    const tool_calls = [
      { name: "read", arguments: { path: "a" } },
      { name: "read", arguments: "{oops" },
    ];
    expect(await ask(scriptedModel({ json: null, reasoning: "hm", tool_calls, usage }))).toMatchObject({
      content: "null",
      reasoning: "hm",
      tool_calls: [{ arguments: '{"path":"a"}' }, { arguments: "{oops" }],
      finish_reason: "tool_calls",
      usage,
    });
  });

  test("is cut at max_tokens, reasoning included, and never inside a character", async () => {
    const reply = { reasoning: "1234", content: "567😀", tool_calls: [{ name: "read", arguments: {} }] };
    expect(await ask(scriptedModel(reply), { max_tokens: 2 })).toMatchObject({
      content: "567",
      tool_calls: [],
      finish_reason: "length",
      usage: { output_tokens: 2 },
    });
  });

  test("records each request as it was made, unless told not to", async () => {
    const messages: ChatMessage[] = [
      { role: "system", content: "s" },
      {
        role: "assistant",
        content: "",
        reasoning: "r",
        tool_calls: [{ id: "1", name: "read", arguments: "{}" }],
      },
      { role: "tool", tool_call_id: "1", content: "t" },
    ];
    const fields = { messages, tools: [TOOL], temperature: 0, max_tokens: 50 };
    const [recording, silent] = [scriptedModel(), scriptedModel("a", { record: false })];
    await ask(recording, fields);
    await ask(silent, fields);
    expect([recording.requests, silent.requests]).toEqual([[request(fields)], []]);
  });

  test("reports a script that throws, as a failure that no retry mends", async () => {
    await expect(ask(scriptedModel(() => Promise.reject(new Error("boom"))))).rejects.toMatchObject({
      message: expect.stringContaining("boom"),
      retryable: false,
    });
  });

  test("stalls until the call is aborted", async () => {
    const controller = new AbortController();
    const model = scriptedModel(() => {
      setImmediate(() => controller.abort("enough"));
      return { stall: true };
    });
    const pending = (await connect(model)).complete(request(), call({ signal: controller.signal }));
    await expect(pending).rejects.toBe("enough");
    expect(getEventListeners(controller.signal, "abort")).toEqual([]);
  });
});

test.each<Reply>([
  { error: { status: 429, message: "Slow down", retry_after_ms: 1500 } },
  { error: { status: 400, message: "Past the maximum context length" } },
  { error: { status: 503, message: "Busy" } },
  { content: "Half of this arrives.", cut: true },
])("%j fails in process exactly as it does over HTTP", async (reply) => {
  const model = scriptedModel(reply);
  const failure = (adapter: ModelAdapter) =>
    adapter
      .complete(request(), call())
      .catch((error: Error) => [error.message, Object.fromEntries(Object.entries(error))]);
  expect(await failure(model)).toEqual(await failure(await overHttp(model)));
  await expect(model.complete(request(), call())).rejects.toHaveProperty("retryable");
});

test("in process a delay is spent on the caller's clock, and an abort cuts it short", async () => {
  const model = scriptedModel({ content: "late", delay_ms: 86_400_000 });
  const sleep = vi.fn(() => Promise.resolve());
  await model.complete(request(), call({ sleep }));
  expect(sleep.mock.calls).toEqual([[86_400_000]]);

  const controller = new AbortController();
  const forever = () => new Promise<void>(() => controller.abort("enough"));
  await expect(model.complete(request(), { signal: controller.signal, sleep: forever })).rejects.toBe(
    "enough",
  );
});

describe("the scripted server", () => {
  test("streams in chunks of the size asked for, to the SDK's own reader too", async () => {
    const { url } = await listen(scriptedModel("a😀bc", { chunkSize: 2 }));
    const stream = new OpenAI({ baseURL: url, apiKey: "none" }).chat.completions.stream({
      model: "m",
      messages: [{ role: "user", content: "Hello" }],
    });
    const pieces: string[] = [];
    stream.on("content", (piece) => pieces.push(piece));
    expect((await stream.finalChatCompletion()).usage?.total_tokens).toBe(4);
    expect(pieces).toEqual(["a😀", "bc"]);
  });

  test("spreads a delay across the chunks", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
    onTestFinished(() => void vi.useRealTimers());
    // With the role, the finish, the usage and [DONE], a hundred events: one every 10 ms.
    const script = () => {
      setImmediate(() => vi.advanceTimersByTime(500));
      return { content: "a".repeat(96), delay_ms: 1000 };
    };
    const adapter = await overHttp(scriptedModel(script, { chunkSize: 1 }));
    const controller = new AbortController();
    let received = 0;
    const onDelta = () => ++received === 49 && controller.abort("halfway");
    const pending = adapter.complete(request(), call({ signal: controller.signal, onDelta }));
    await expect(pending).rejects.toBe("halfway");
    expect(received).toBe(49);
  });

  test("drops open connections when it closes", async () => {
    const server = await listen(
      scriptedModel(() => {
        void server.close();
        return { stall: true };
      }),
    );
    const pending = openAiAdapter("m", { base_url: server.url }).complete(request(), call());
    await expect(pending).rejects.toMatchObject({ retryable: true });
  });

  test("refuses a thinking tool loop that drops its reasoning, as DeepSeek does", async () => {
    const turn = request({ tools: [TOOL], messages: [{ role: "assistant", content: "a" }] });
    const body = { thinking: { type: "enabled" } };
    const forgetful = await overHttp(scriptedModel(), { body, reasoning_field: "none" });
    await expect(forgetful.complete(turn, call())).rejects.toMatchObject({ status: 400 });
    await expect((await overHttp(scriptedModel(), { body })).complete(turn, call())).resolves.toBeDefined();
  });

  test("answers a malformed request with 400 and an unknown path with 404", async () => {
    const { url } = await listen(scriptedModel());
    const post = async (path: string, body: string) =>
      (await fetch(url + path, { method: "POST", body })).status;
    expect(await post("/chat/completions", "{")).toBe(400);
    expect(await post("/chat/completions", "{}")).toBe(400);
    expect(await post("/embeddings", "{}")).toBe(404);
  });
});
