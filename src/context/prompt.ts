import { textOf } from "../plans/mail.ts";
import type { Json, JsonSchema } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { ChatMessage } from "../protocol/model.ts";
import type { Role } from "../protocol/role.ts";
import type { Injection, Text } from "../protocol/step.ts";

const TAG = "agent-message";

export interface Briefing {
  readonly role: Role;
  readonly rootTask: string;
  readonly input: Json;
  /** Ancestors' results, then messages from other agents. */
  readonly messages: readonly AgentMessage[];
  /** Whether earlier results were left out. */
  readonly partial: boolean;
  readonly task: AgentMessage;
  readonly schema: JsonSchema | undefined;
}

/** An agent's first prompt. What changes least comes first, so that providers' prefix caches hit. */
export function openingPrompt({
  role,
  rootTask,
  input,
  messages,
  partial,
  task,
  schema,
}: Briefing): ChatMessage<Text>[] {
  const parts = ["The team's goal: ", rootTask, "\n\n"];
  if (input !== null) parts.push("The input to this run:\n", textOf(input), "\n\n");
  if (partial) parts.push("[Some results from earlier in the plan are left out for want of room.]\n\n");
  parts.push(...quoteMessages(messages), taskText(task));
  if (schema)
    parts.push(
      "Answer with one JSON value and nothing else. It must fit this JSON Schema:\n",
      JSON.stringify(schema),
    );
  else parts.push("Write your answer now: the work itself, complete, without repeating the messages above.");
  return [
    { role: "system", content: systemText(role) },
    { role: "user", content: parts },
  ];
}

/** Other agents' words, each marked with its sender, type and node. */
export function quoteMessages(messages: readonly AgentMessage[]): string[] {
  return messages.flatMap((message) => frame(message, textOf(message.payload)));
}

export function injectionOf({ source, node_id, type, payload }: AgentMessage): Injection {
  return { source, node_id, type, bytes: Buffer.byteLength(textOf(payload)) };
}

export function reaskText(problem: string, schema: JsonSchema | undefined): string {
  const wanted = schema ? "the whole JSON value, corrected, and nothing else" : "your full answer";
  return `Your answer cannot be used: ${problem}\nReply again with ${wanted}.`;
}

export function revisionText(feedback: string): string {
  return `A person has read your answer, and asks for this:\n${feedback}\nReply with your whole answer, revised.`;
}

function systemText({ prompt, checklist = [], conventions }: Role): string {
  const sections = [prompt];
  if (checklist.length > 0) sections.push(`Go through this checklist:\n${bullets(checklist)}`);
  if (conventions) sections.push(`Follow the project's conventions:\n${conventions}`);
  return sections.join("\n\n");
}

/** In plain words and last, since a small model copies a frame where it would have obeyed a sentence. */
function taskText({ type, source, node_id, payload }: AgentMessage): string {
  const { description, acceptance } = payload as { description: string; acceptance: readonly string[] };
  const done = acceptance.length > 0 ? `It is done when:\n${bullets(acceptance)}\n\n` : "";
  return `Your task (${type} from ${source}, node ${node_id}):\n${description}\n\n${done}`;
}

function frame(message: AgentMessage, body: string): string[] {
  const { type, source, node_id, id, correlation_id, priority } = message;
  const fields: Record<string, string> = { type, from: source, node: node_id };
  if (message.degraded) fields.degraded = "written by a weaker stand-in model, so check it with more care";
  if (priority !== "normal") fields.priority = priority;
  // Only agents' own messages can be answered. The others' ids hold an attempt, which would spoil the cache.
  if (type !== "result_submit")
    Object.assign(fields, { id }, correlation_id !== id && { answers: correlation_id });
  const attributes = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  // A body must not be able to close its frame and speak as someone else.
  return [`<${TAG}${attributes.join("")}>\n`, body.replaceAll(`</${TAG}`, `<\\/${TAG}`), `\n</${TAG}>\n\n`];
}

function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}
