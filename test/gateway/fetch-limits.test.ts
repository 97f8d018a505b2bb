// In a file of its own: undici starts one timer for all its timeouts, which must be a fake one from the first.
import { expect, test, vi } from "vitest";
import { openAiAdapter } from "../../src/models/openai.ts";
import { call, chunk, events, request, stubServer } from "../models/support.ts";

test("a silence that makes plain fetch give up does not end a call", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const waiting = [];
  const { base_url } = await stubServer((response) => {
    if (waiting.push(response) < 2) return;
    vi.advanceTimersByTime(20 * 60_000);
    for (const each of waiting) each.end(events(chunk({ content: "Late" }, "stop")));
  });
  const [plain, own] = await Promise.allSettled([
    fetch(base_url, { method: "POST", body: "{}" }),
    openAiAdapter("m", { base_url }).complete(request(), call()),
  ]);
  vi.useRealTimers();
  expect(plain.reason.cause.code).toBe("UND_ERR_HEADERS_TIMEOUT");
  expect(own).toMatchObject({ value: { content: "Late" } });
});
