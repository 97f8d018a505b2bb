import { isDeepStrictEqual } from "node:util";
import { type Redact, type Redaction, StreamRedactor } from "../plans/redact.ts";
import type { Change } from "../protocol/board.ts";
import type { Failure } from "../protocol/errors.ts";
import type { Outcome } from "../protocol/event.ts";
import type { Completion, Delta, ToolCall } from "../protocol/model.ts";
import type { Call } from "./call.ts";

// Secrets are hidden where a value enters a run, before anything uses it, so that a resumed run sees what the first
// did. Only users' and models' text is touched: a loose pattern must not be able to mangle the engine's own fields.

export function redactCall(call: Call, redact: Redact): Call {
  switch (call.kind) {
    case "tool":
      return { ...call, args: redact(call.args) };
    case "model": {
      const messages = call.request.messages.map((message) =>
        message.role === "assistant"
          ? redactAnswer(message, redact)
          : { ...message, content: redact(message.content) },
      );
      return { ...call, request: { ...call.request, messages } };
    }
    case "write":
      return { ...call, change: redactChange(call.change, redact) };
    case "send":
      return { ...call, draft: { ...call.draft, payload: redact(call.draft.payload) } };
    case "approve":
      return { ...call, subject: redact(call.subject) };
    case "release":
      return { ...call, error: redactFailure(call.error, redact) };
    default:
      return call;
  }
}

export function redactOutcome(outcome: Outcome, redact: Redact): Outcome {
  return "error" in outcome
    ? { error: redactFailure(outcome.error, redact) }
    : { output: redact(outcome.output) };
}

export function redactFailure({ code, message }: Failure, redact: Redact): Failure {
  return { code, message: redact(message) };
}

export function redactAnswer<
  Answer extends { content: unknown } & Partial<Pick<Completion, "reasoning" | "tool_calls">>,
>(answer: Answer, redact: Redact): Answer {
  const tool_calls = answer.tool_calls?.map((call): ToolCall => ({
    ...call,
    arguments: redactArguments(call.arguments, redact),
  }));
  return { ...answer, content: redact(answer.content), reasoning: redact(answer.reasoning), tool_calls };
}

/** Holds back what may turn out to be part of a secret. `end` gives that out, once the answer is whole. */
export function redactDeltas(
  redactions: readonly Redaction[],
  publish: (delta: Delta) => void,
): { add(delta: Delta): void; end(): void } {
  const streams = { reasoning: new StreamRedactor(redactions), content: new StreamRedactor(redactions) };
  const give = (kind: Delta["kind"], text: string) => text !== "" && publish({ kind, text });
  return {
    add: ({ kind, text }) => give(kind, streams[kind].add(text)),
    end: () => (["reasoning", "content"] as const).forEach((kind) => give(kind, streams[kind].end())),
  };
}

/** As values and not as text, in which a loose pattern would swallow a closing quote. */
function redactArguments(text: string, redact: Redact): string {
  try {
    const args: unknown = JSON.parse(text);
    const hidden = redact(args);
    return isDeepStrictEqual(hidden, args) ? text : JSON.stringify(hidden);
  } catch {
    return redact(text);
  }
}

function redactChange(change: Change, redact: Redact): Change {
  if ("value" in change) return { ...change, value: redact(change.value) };
  if ("items" in change) return { ...change, items: redact(change.items) };
  if (change.op === "increment") return change;
  return {
    ...change,
    patches: change.patches.map((patch) => ({
      ...patch,
      path: redact(patch.path),
      value: redact<unknown>(patch.value),
    })),
  };
}
