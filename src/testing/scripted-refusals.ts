import { DEEPSEEK_TIERS } from "../models/deepseek.ts";
import { textOf, type WireRequest } from "../models/wire.ts";
import { CHARACTERS_PER_TOKEN } from "./scripted-answer.ts";

/** Gives the server's complaint, or nothing if the request keeps the rule. */
type Rule = (body: WireRequest) => string | false | undefined;

const { max_output_tokens: MOST_OUTPUT = Infinity } = DEEPSEEK_TIERS.general;
const CONTEXT_LENGTH = 1_048_576;
const IDS = new Set(Object.values(DEEPSEEK_TIERS).map(({ id }) => id));
const ALIASES = new Set(["deepseek-v4-flash", "deepseek-v4-flash-vision-exp"]);

const EVERYONES: readonly Rule[] = [
  ({ stream, stream_options }) => stream_options && !stream && "`stream_options` needs `stream`.",
  ({ temperature = 1 }) => (temperature < 0 || temperature > 2) && "`temperature` must be from 0 to 2.",
  ({ max_tokens = 1 }) => max_tokens !== null && max_tokens < 1 && "`max_tokens` must be at least 1.",
  ({ messages }) =>
    messages.some(
      ({ role, content, tool_calls }) =>
        role === "assistant" && (content ?? null) === null && !tool_calls?.length,
    ) && "An assistant message needs `content` or `tool_calls`.",
  ({ response_format, messages }) =>
    response_format?.type === "json_object" &&
    !messages.some(
      ({ role, content }) => (role === "system" || role === "user") && /json/i.test(textOf(content)),
    ) &&
    'With `json_object`, the prompt must contain the word "json".',
  ({ tools }) => {
    const names = (tools ?? []).map((tool) => tool.function.name);
    if (new Set(names).size < names.length) return "Tool names must be unique.";
    return (
      names.some((name) => !/^[\w-]{1,64}$/.test(name)) &&
      'A tool name must be 1 to 64 letters, digits, "_" or "-".'
    );
  },
];

const DEEPSEEKS: readonly Rule[] = [
  ({ model }) =>
    model.startsWith("deepseek-") &&
    !IDS.has(model) &&
    !ALIASES.has(model) &&
    `There is no model "${model}".`,
  ({ response_format }) =>
    response_format?.type === "json_schema" && "`response_format` may only be `json_object`.",
  ({ max_tokens = 1 }) => max_tokens > MOST_OUTPUT && `\`max_tokens\` must be at most ${MOST_OUTPUT}.`,
  ({ messages, max_tokens = 0 }) =>
    messages.reduce((sum, { content }) => sum + textOf(content).length / CHARACTERS_PER_TOKEN, max_tokens) >
      CONTEXT_LENGTH &&
    `The prompt and \`max_tokens\` pass the maximum context length of ${CONTEXT_LENGTH} tokens.`,
  (body) =>
    thinks(body) &&
    !["auto", "none"].some((choice) => choice === (body.tool_choice ?? "auto")) &&
    "In thinking mode, `tool_choice` must be `auto` or `none`.",
  (body) =>
    thinks(body) &&
    Boolean(body.tools?.length) &&
    body.messages.some(
      ({ role, reasoning_content }) => role === "assistant" && typeof reasoning_content !== "string",
    ) &&
    "In thinking mode, `reasoning_content` must be sent back on every assistant message.",
];

/**
 * Why DeepSeek would answer 400, if it would. The rules that other servers do not share hold only for a request
 * that is meant for it: one that names its models or has its `thinking` switch.
 */
export function complaintAbout(body: WireRequest): string | undefined {
  if (!Array.isArray(body.messages)) return "The request needs an array of `messages`.";
  if (typeof body.model !== "string") return "The request needs a `model`.";
  const forDeepSeek = IDS.has(body.model) || body.thinking !== undefined;
  for (const rule of forDeepSeek ? [...EVERYONES, ...DEEPSEEKS] : EVERYONES) {
    const complaint = rule(body);
    if (complaint) return complaint;
  }
  return undefined;
}

/** Thinking is on unless it is turned off. */
function thinks({ thinking, reasoning_effort }: WireRequest): boolean {
  return thinking?.type !== "disabled" && reasoning_effort !== "none";
}
