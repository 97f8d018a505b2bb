import { describe, expect, test } from "vitest";
import { Assembly } from "../../src/models/assembly.ts";
import type { WireChunk, WireToolCall } from "../../src/models/wire.ts";
import { LIMITS } from "../../src/protocol/limits.ts";
import type { ChatMessage } from "../../src/protocol/model.ts";
import { chunk } from "./support.ts";

const CALLEE = { model: "m", secrets: [] };
const STOP = chunk({}, "stop");

function assemble(chunks: WireChunk[], history: ChatMessage[] = []) {
  const streamed = { content: "", reasoning: "" };
  const assembly = new Assembly(CALLEE, history, ({ kind, text }) => (streamed[kind] += text));
  for (const each of chunks) assembly.add(each);
  return { ...assembly.finish(), streamed };
}

describe("reasoning", () => {
  const spelled = (text: string) => assemble([...text.split("").map((content) => chunk({ content })), STOP]);

  test.each([
    ["\n<think>\na < b\n</think>\n\nYes", "a < b", "Yes"],
    ["<think>never ends </thi", "never ends </thi", ""],
    ["<think>a</think>Strip `</think>`.", "a", "Strip `</think>`."],
    ["Let me see\n</think>\n\nYes", "Let me see", "Yes"],
    ["Let me see.</think>Yes", "Let me see.", "Yes"],
    ["想一想。</think>好", "想一想。", "好"],
  ])("is split from the answer in %j", (text, reasoning, content) => {
    expect(spelled(text)).toMatchObject({ reasoning, content });
    expect(assemble([chunk({ content: text }, "stop")])).toMatchObject({ reasoning, content });
  });

  test.each([
    "Strip `</think>` first.",
    "The tag </think> ends it.",
    "```xml\n</think>\n```",
    '{"text": "a \\" b.</think>c"}',
    "It looks like this:\n<think>\nhm\n</think>\nYes",
    "text.split(/</think>/)",
    "  <thin",
  ])("is not found in %j", (content) => {
    expect(spelled(content)).toMatchObject({ reasoning: "", content });
  });

  test("between tags streams as reasoning, without the tags", () => {
    expect(spelled("<think>hm</think>\nYes").streamed).toEqual({ reasoning: "hm", content: "Yes" });
  });

  test("that comes in both fields counts once, and leaves a closing tag in the answer alone", () => {
    const both = chunk({ reasoning: "hm", reasoning_content: "hm", content: "a\n</think>\nb" }, "stop");
    expect(assemble([both])).toMatchObject({ reasoning: "hm", content: "a\n</think>\nb" });
  });
});

describe("tool calls", () => {
  const part = (
    index: number | null,
    id: string | null,
    name: string | null,
    text: string,
  ): WireToolCall => ({
    index,
    id,
    function: { name, arguments: text },
  });
  const stream = (parts: WireToolCall[]) => [...parts.map((each) => chunk({ tool_calls: [each] })), STOP];
  const A = '{"a":1}';
  const B = '{"b":2}';

  // prettier-ignore
  test.each([
    ["interleave", [part(0, "x", "f", '{"a"'), part(1, "y", "f", '{"b"'), part(0, "", "", ":1}"), part(1, "", "", ":2}")]],
    ["have no index", [part(null, "x", "f", ""), part(null, null, null, A), part(null, "y", "f", B)]],
    ["all have index 0", [part(0, "x", "f", A), part(0, "y", "f", ""), part(0, null, null, B)]],
    ["start at index 1", [part(1, "x", "f", ""), part(1, "", null, A), part(2, "y", "f", B)]],
    ["have no ids", [part(0, null, "f", A), part(1, null, "f", B)]],
    ["share an id", [part(0, "x", "f", A), part(1, "x", "f", B)]],
    ["share an id and an index", [part(0, "x", "f", A), part(0, "x", "f", B)]],
    ["have neither id nor index", [part(null, null, "f", A), part(null, null, "f", ""), part(null, null, null, B)]],
    ["repeat id and name throughout", [part(0, "x", "f", '{"a"'), part(0, "x", "f", ":1}"), part(0, "x", "f", ""), part(1, "y", "f", B)]],
  ])("stay apart when they %s", (_, parts) => {
    const { tool_calls, finish_reason } = assemble(stream(parts));
    expect(tool_calls).toMatchObject([{ name: "f", arguments: A }, { name: "f", arguments: B }]);
    expect(new Set(tool_calls.map(({ id }) => id).filter(Boolean)).size).toBe(2);
    expect(assemble(stream(parts)).tool_calls).toEqual(tool_calls);
    expect(finish_reason).toBe("tool_calls");
  });

  test("never reuse an id from an earlier turn", () => {
    const tool_calls = [{ id: "x", name: "f", arguments: A }];
    const next = assemble(stream([part(0, "x", "f", B)]), [{ role: "assistant", content: "", tool_calls }]);
    expect(next.tool_calls[0]?.id).toMatch(/^[a-z0-9]{9}$/);
  });

  test("with empty arguments have none, unless the answer was cut off", () => {
    const ending = (reason: string) => assemble([chunk({ tool_calls: [part(0, "x", "f", "")] }, reason)]);
    expect(ending("tool_calls").tool_calls[0]?.arguments).toBe("{}");
    expect(ending("length")).toMatchObject({ finish_reason: "length", tool_calls: [{ arguments: "" }] });
  });

  test("may give their arguments as an object", () => {
    const { tool_calls } = assemble(stream([{ function: { name: "f", arguments: { a: 1 } } }]));
    expect(tool_calls[0]?.arguments).toBe(A);
  });
});

describe("an answer", () => {
  test.each(["insufficient_system_resource", "aborted"])("that ends in %s can be retried", (reason) => {
    expect(() => assemble([chunk({ content: "a" }, reason)])).toThrow(
      expect.objectContaining({ code: "model_error", retryable: true }),
    );
  });

  test("that the model declines is not a success", () => {
    expect(assemble([chunk({ refusal: "No." }, "stop")]).finish_reason).toBe("content_filter");
  });

  test("with half a usage report has none", () => {
    expect(assemble([STOP, { usage: { prompt_tokens: 3 } }]).usage).toBeNull();
  });

  test("is refused at the chunk that takes it past the limit", () => {
    const assembly = new Assembly(CALLEE, []);
    assembly.add(chunk({ content: "a".repeat(LIMITS.valueLength) }));
    expect(() => assembly.add(chunk({ tool_calls: [{ id: "x" }] }))).toThrow(
      expect.objectContaining({ code: "too_large", retryable: false }),
    );
  });
});
