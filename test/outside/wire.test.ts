// Responses recorded from real servers. They are other people's data, so they stay outside the project.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Assembly } from "../../src/models/assembly.ts";
import { BodyReader } from "../../src/models/body-reader.ts";
import { openAiAdapter } from "../../src/models/openai.ts";
import type { Completion, ToolCall } from "../../src/protocol/model.ts";
import { call, request, stubServer } from "../models/support.ts";

type Text = string | { chars: number; starts: string; sha256: string };

interface Expected {
  content: Text;
  reasoning: Text;
  tool_calls: ToolCall[];
  finish: string;
  usage: { prompt: number; completion: number; cached?: number; reasoning?: number } | null;
  error?: { message: string };
}

const FAILURES: Record<string, { code: string; status: number; retryable: boolean }> = {
  "deepseek-400-context.json": { code: "context_overflow", status: 400, retryable: false },
  "deepseek-400-tool-choice.json": { code: "model_refused", status: 400, retryable: false },
  "deepseek-401.json": { code: "model_auth", status: 401, retryable: false },
  "openrouter-429.json": { code: "rate_limited", status: 429, retryable: true },
  "openrouter-error-in-200.sse": { code: "model_refused", status: 400, retryable: false },
};

const read = (name: string) =>
  readFileSync(new URL(`../../../shared/data/wire/${name}`, import.meta.url), "utf8");

const entries = read("SOURCES.txt").matchAll(
  /^(\S+)\n {2}source: .*\n {2}case: HTTP (\d+).*\n {2}expect: (.*)/gm,
);
const recordings = [...entries].map(([, name = "", status, expected = ""]) => ({
  name,
  status: Number(status),
  bytes: Buffer.from(name.endsWith(".jsonl") ? asEvents(read(name)) : read(name)),
  expected: JSON.parse(expected) as Expected,
}));

function asEvents(lines: string): string {
  return [...lines.trim().split("\n"), "[DONE]"].map((line) => `data: ${line}\n\n`).join("");
}

/** SOURCES.txt gives a long text as its length and hash. */
function expectText(actual: string, expected: Text): void {
  if (typeof expected === "string") return expect(actual).toBe(expected);
  const sha256 = createHash("sha256").update(actual).digest("hex").slice(0, 16);
  const starts = actual.slice(0, expected.starts.length);
  expect({ chars: Array.from(actual).length, starts, sha256 }).toEqual(expected);
}

function expectOutcome(name: string, outcome: Completion | Error, expected: Expected): void {
  const { usage, error } = expected;
  expect("usage" in outcome ? outcome.usage : undefined).toEqual(
    usage && {
      input_tokens: usage.prompt,
      output_tokens: usage.completion,
      cached_tokens: usage.cached ?? 0,
      reasoning_tokens: usage.reasoning ?? 0,
    },
  );
  if (error) {
    return expect(outcome).toMatchObject({
      ...FAILURES[name],
      message: expect.stringContaining(error.message),
    });
  }
  if (outcome instanceof Error) throw outcome;
  expectText(outcome.content, expected.content);
  expectText(outcome.reasoning, expected.reasoning);
  expect(outcome.tool_calls).toEqual(expected.tool_calls);
  expect(outcome.finish_reason).toBe(expected.finish);
}

function assemble(pieces: Uint8Array[]): Completion | Error {
  const reader = new BodyReader(new Assembly({ model: "m", secrets: [] }, []));
  try {
    for (const piece of pieces) reader.push(piece);
    return reader.finish();
  } catch (error) {
    return error as Error;
  }
}

test("all 20 recordings are listed", () => {
  expect(recordings).toHaveLength(20);
});

describe.each(recordings)("$name", ({ name, status, bytes, expected }) => {
  test("gives its recorded result through the real client", async () => {
    // The least helpful label that a real server has used.
    const headers = { "content-type": "application/octet-stream" };
    const server = await stubServer((response) => response.writeHead(status, headers).end(bytes));
    const outcome = await openAiAdapter("m", server)
      .complete(request(), call())
      .catch((error: Error) => error);
    expectOutcome(name, outcome, expected);
  });

  // The SDK reads the body of an HTTP error whole, so only a 200 reaches the assembly in pieces.
  if (status !== 200) return;

  test("gives it a byte at a time, and split in two at every position", () => {
    const outcome = assemble(Array.from(bytes, (byte) => Uint8Array.of(byte)));
    expectOutcome(name, outcome, expected);
    const wanted = JSON.stringify(outcome);
    for (let at = 0; at <= bytes.length; at++) {
      const split = JSON.stringify(assemble([bytes.subarray(0, at), bytes.subarray(at)]));
      if (split !== wanted) expect(split, `split at byte ${at}`).toBe(wanted);
    }
  });
});
