import { describe, expect, test } from "vitest";
import { agent, eventsOf, forever, gate, planOf, realEngine } from "../engine/support.ts";
import { call, chunk, events as sse, request, stubServer } from "../models/support.ts";
import { openAiAdapter } from "../../src/models/openai.ts";
import { against, agents, DONE, payloadsOf } from "./support.ts";

const timeouts = { first_byte_sec: 20, idle_sec: 5, total_sec: 60 };

const keepingAlive =
  (seconds) =>
  async ({ sleep, onLife }) => {
    for (let second = 0; second < seconds; second++) await sleep(1000).then(() => onLife(false));
  };

describe("a try", () => {
  test.each([
    ["first_byte_sec", 0, 20_000],
    ["idle_sec", 2, 7000],
    ["total_sec", 100, 60_000],
  ])(
    "ends at its %s though its adapter ignores the signal, and is made again",
    async (which, lifeSec, ms) => {
      let signal;
      const serve = (options) =>
        options.number > 0 ? DONE : ((signal = options.signal), keepingAlive(lifeSec)(options).then(forever));
      const { statuses, events } = await against(serve, agents(1), { settings: { timeouts } });
      const [failure] = payloadsOf(events, "llm:error");
      expect(failure).toMatchObject({
        clock_ms: ms,
        error: { code: "model_timeout", message: expect.stringContaining(which) },
      });
      expect([statuses, signal.aborted, failure.billed]).toEqual([["succeeded"], true, undefined]);
    },
  );

  test("by default outlasts ten minutes of keep-alives, if its node does", async () => {
    const { calls, statuses } = await against(keepingAlive(610), agents(1, { timeout_sec: 900 }));
    expect([calls.length, statuses]).toEqual([1, ["succeeded"]]);
  });
});

describe("over HTTP", () => {
  test("keep-alives and the fragments of a tool's arguments are signs of life", async () => {
    const fragment = (fields) => sse(chunk({ tool_calls: [{ index: 0, function: fields }] }));
    const parts = [fragment({ name: "read", arguments: "{" }), fragment({ arguments: "}" })];
    let response;
    const { base_url } = await stubServer((own) => (response = own).write(": keep-alive\n\n"));
    const signs = [];
    const onLife = (writing) => {
      if (signs.push(writing) <= parts.length) response.write(parts[signs.length - 1]);
      else if (!response.writableEnded) response.end(sse(chunk({}, "tool_calls")));
    };
    await openAiAdapter("m", { base_url }).complete(request(), call({ onLife }));
    expect(signs.slice(0, 3)).toEqual([false, true, true]);
  });

  test("a stalled server is hung up on, from a worker thread, and asked again", async () => {
    const hangUp = gate();
    const { base_url, seen } = await stubServer((response) => {
      if (seen.length > 1) return response.end(sse(chunk({ content: "Done" }, "stop")));
      response.on("close", hangUp.open);
      return response.write(": keep-alive\n\n");
    });
    const engine = await realEngine({ model: { id: "m", base_url, timeouts: { idle_sec: 0.2 } } });
    const { run_id, status } = await engine.run(planOf(agent("a")));
    await hangUp.opened;
    expect([status, seen.length]).toEqual(["succeeded", 2]);
    expect(payloadsOf(await eventsOf(engine, run_id), "llm:error")[0].error.code).toBe("model_timeout");
  });

  test("only a try that the provider cannot have charged for says that it was not billed", async () => {
    const billedBy = async (answer, down = false) => {
      const { base_url, close } = await stubServer(answer);
      if (down) close();
      return (
        await openAiAdapter("m", { base_url })
          .complete(request(), call())
          .catch((error) => error)
      ).billed;
    };
    expect(await billedBy((response) => response.writeHead(503).end())).toBe(false);
    expect(await billedBy(() => {}, true)).toBe(false);
    expect(await billedBy((response) => response.writeHead(504).end())).toBeUndefined();
    expect(await billedBy((response) => response.destroy())).toBeUndefined();
    expect(await billedBy((response) => response.end(sse(chunk({ content: "Ha" }))))).toBeUndefined();
    expect(await billedBy((response) => response.end(sse({ error: { code: 429 } })))).toBeUndefined();
  });
});
