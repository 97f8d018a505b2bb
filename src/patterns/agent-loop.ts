import {
  type Briefing,
  injectionOf,
  openingPrompt,
  quoteMessages,
  reaskText,
  revisionText,
} from "../context/prompt.ts";
import { extractJson } from "../models/extract-json.ts";
import { textOf } from "../plans/mail.ts";
import { suggest } from "../plans/nearest.ts";
import { quote } from "../plans/wording.ts";
import { messageOf, TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import type { ChatMessage, Completion, ToolCall } from "../protocol/model.ts";
import type { Step } from "../protocol/step.ts";

const DEFAULT_MAX_TURNS = 20;
const MAX_REASKS = 2;

export type Checked = { readonly value: Json } | { readonly problem: string };

export interface AgentJob extends Briefing {
  readonly model: string;
  readonly maxTurns: number | undefined;
  /** Judges an answer against the node's `output_schema`. */
  readonly check: (value: Json) => Promise<Checked>;
  /** Gives the changes that a person wants, or nothing if the answer stands. */
  readonly review: (output: Json) => Promise<string | undefined>;
}

/** Talks with a model, running the tools that it asks for, until it gives an answer that can be used. */
export async function runAgent(step: Step, job: AgentJob): Promise<Json> {
  const { role, model, schema, maxTurns = DEFAULT_MAX_TURNS } = job;
  let news = [...job.messages, ...(await step.inbox())];
  const history = openingPrompt({ ...job, messages: news });
  const heard = new Set(news.map(({ id }) => id));
  let reasks = 0;

  for (let turn = 1; ; turn++) {
    const call = {
      model,
      messages: history,
      tools: role.tools,
      temperature: role.temperature,
      output_schema: schema,
    };
    const answer = await step.model({ ...call, injections: news.map(injectionOf) });
    refuseUnfinished(answer);
    const { content, reasoning, tool_calls } = answer;
    history.push({ role: "assistant", content, reasoning, tool_calls });

    if (tool_calls.length > 0) {
      if (turn >= maxTurns)
        throw new TroupeError(
          "turn_limit",
          `The agent still wanted tools after ${maxTurns} turns. Raise max_turns, or narrow the task.`,
        );
      history.push(...(await Promise.all(tool_calls.map((toolCall) => useTool(step, role.tools, toolCall)))));
    } else {
      const checked = await readAnswer(content, job);
      if ("value" in checked) {
        const changes = await job.review(checked.value);
        if (changes === undefined) return checked.value;
        history.push({ role: "user", content: revisionText(changes) });
        // Each round that a person asks for has the limits afresh.
        turn = reasks = 0;
      } else if (++reasks > MAX_REASKS || turn >= maxTurns) {
        throw new TroupeError(
          "bad_output",
          `The model gave no usable answer in ${reasks} tries. The last: ${checked.problem}`,
        );
      } else history.push({ role: "user", content: reaskText(checked.problem, schema) });
    }

    news = (await step.inbox()).filter(({ id }) => !heard.has(id));
    for (const { id } of news) heard.add(id);
    if (news.length > 0) history.push({ role: "user", content: quoteMessages(news) });
  }
}

/** Neither the text nor the tool calls of such an answer can be trusted to be whole. */
function refuseUnfinished({ finish_reason, usage }: Completion): void {
  if (finish_reason === "content_filter")
    throw new TroupeError("output_filtered", "The provider's content filter stopped the answer.");
  if (finish_reason !== "length") return;
  const after = usage ? ` after ${usage.output_tokens} tokens` : "";
  throw new TroupeError(
    "output_cut",
    `The answer was cut off${after}. Raise the node's token_budget or the model's window, or narrow the task.`,
  );
}

async function readAnswer(content: string, { schema, check }: AgentJob): Promise<Checked> {
  if (content.trim() === "") return { problem: "it is empty." };
  if (!schema) return { value: content };
  const found = extractJson(content);
  return "value" in found ? check(found.value) : found;
}

/** Whatever goes wrong is told to the model, which can often mend it. */
async function useTool(step: Step, allowed: readonly string[], call: ToolCall): Promise<ChatMessage> {
  const content = await step
    .scope(call.name, (own) => {
      if (!allowed.includes(call.name))
        throw new Error(`You have no tool named ${quote(call.name)}. ${suggest(call.name, allowed)}`);
      return own.tool(call.name, JSON.parse(call.arguments));
    })
    .then(textOf, (error: unknown) => `Error: ${messageOf(error)}`);
  return { role: "tool", tool_call_id: call.id, content };
}
