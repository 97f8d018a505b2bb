// What a server would send for a scripted reply. In process and over HTTP, the same chunks are played.
import type { WireChunk, WireMessage, WireUsage } from "../models/wire.ts";
import type { ModelRequest } from "../protocol/model.ts";
import type { DetailedReply } from "./scripted-script.ts";

export const CHARACTERS_PER_TOKEN = 4;

export interface Answer {
  readonly content: string;
  readonly reasoning: string;
  readonly calls: readonly { readonly id: string; readonly name: string; readonly text: string }[];
  readonly finish_reason: string;
  readonly usage: WireUsage | null;
}

/** Spends `max_tokens` in the order that a model writes: reasoning, content, then tool calls. */
export function answerOf(reply: DetailedReply, request: ModelRequest): Answer {
  const room = (request.max_tokens ?? Infinity) * CHARACTERS_PER_TOKEN;
  let wanted = 0;
  const write = (text: string) => {
    const left = Math.max(0, room - wanted);
    wanted += text.length;
    return text.length <= left ? text : text.slice(0, splitsPair(text, left) ? left - 1 : left);
  };
  const reasoning = write(reply.reasoning ?? "");
  const content = write(reply.json === undefined ? (reply.content ?? "") : JSON.stringify(reply.json));
  const calls = (reply.tool_calls ?? []).flatMap(({ name, arguments: args }, index) => {
    const begun = wanted <= room;
    const text = write(typeof args === "string" ? args : JSON.stringify(args ?? {}));
    return begun ? { id: `call_${request.messages.length}_${index}`, name, text } : [];
  });
  const ending = reply.finish_reason ?? (calls.length > 0 ? "tool_calls" : "stop");
  const usage = usageOf(reply, request, Math.min(wanted, room), reasoning.length);
  return { content, reasoning, calls, finish_reason: wanted > room ? "length" : ending, usage };
}

function usageOf(reply: DetailedReply, request: ModelRequest, written: number, thought: number) {
  if (reply.usage === null) return null;
  const tokens = (characters: number) => Math.ceil(characters / CHARACTERS_PER_TOKEN);
  const {
    input_tokens = tokens(request.messages.reduce((sum, { content }) => sum + content.length, 0)),
    output_tokens = tokens(written),
    cached_tokens = 0,
    reasoning_tokens = tokens(thought),
  } = reply.usage ?? {};
  return {
    prompt_tokens: input_tokens,
    completion_tokens: output_tokens,
    total_tokens: input_tokens + output_tokens,
    prompt_tokens_details: { cached_tokens },
    completion_tokens_details: { reasoning_tokens },
  } satisfies WireUsage;
}

/** The answer as a stream of pieces of `size` characters. A cut stream stops halfway through them. */
export function chunksOf(answer: Answer, size: number, cut = false): WireChunk[] {
  const deltas: WireMessage[] = [
    { role: "assistant", content: "" },
    ...pieces(answer.reasoning, size).map((reasoning_content) => ({ reasoning_content })),
    ...pieces(answer.content, size).map((content) => ({ content })),
    ...answer.calls.flatMap(({ id, name, text }, index): WireMessage[] => [
      { tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] },
      ...pieces(text, size).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  const chunks: WireChunk[] = deltas.map((delta) => ({
    choices: [{ index: 0, delta, finish_reason: null }],
  }));
  if (cut) return chunks.slice(0, Math.ceil(chunks.length / 2));
  chunks.push({ choices: [{ index: 0, delta: {}, finish_reason: answer.finish_reason }] });
  if (answer.usage !== null) chunks.push({ choices: [], usage: answer.usage });
  return chunks;
}

/** The answer as one body, for a client that does not stream. */
export function bodyOf({ content, reasoning, calls, finish_reason, usage }: Answer): WireChunk {
  const message: WireMessage = {
    role: "assistant",
    content,
    ...(reasoning !== "" && { reasoning_content: reasoning }),
    ...(calls.length > 0 && {
      tool_calls: calls.map(({ id, name, text }) => ({
        id,
        type: "function",
        function: { name, arguments: text },
      })),
    }),
  };
  return { choices: [{ index: 0, message, finish_reason }], usage };
}

function pieces(text: string, size: number): string[] {
  const result = [];
  for (let start = 0; start < text.length;) {
    const end = start + size + (splitsPair(text, start + size) ? 1 : 0);
    result.push(text.slice(start, end));
    start = end;
  }
  return result;
}

/** Whether a cut at this position would fall inside a character such as an emoji. */
function splitsPair(text: string, at: number): boolean {
  return (text.codePointAt(at - 1) ?? 0) > 0xffff;
}
