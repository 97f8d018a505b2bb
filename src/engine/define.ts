import type { output, ZodType } from "zod";
import { MESSAGE_TYPES, type MessageDraft } from "../protocol/message.ts";
import { messageDraftSchema } from "../protocol/schemas.ts";
import type { Step } from "../protocol/step.ts";
import type { Pattern, Tool } from "../protocol/tool.ts";

type Typed<Kind, Args, Output> = Omit<Kind, "input" | "run"> & {
  readonly run: (args: Args, step: Step) => Output | Promise<Output>;
};

/** Types a tool: its arguments follow from `input`, or from how `run` declares them. */
export function defineTool<Schema extends ZodType, Output>(
  tool: Typed<Tool, output<Schema>, Output> & { readonly input: Schema },
): Tool<output<Schema>, Output>;
export function defineTool<Args = Record<string, unknown>, Output = unknown>(
  tool: Typed<Tool, Args, Output> & { readonly input?: undefined },
): Tool<Args, Output>;
export function defineTool(tool: Tool): Tool {
  return tool;
}

export function definePattern<Schema extends ZodType, Output>(
  pattern: Typed<Pattern, output<Schema>, Output> & { readonly input: Schema },
): Pattern<output<Schema>, Output>;
export function definePattern<Args = Record<string, unknown>, Output = unknown>(
  pattern: Typed<Pattern, Args, Output> & { readonly input?: undefined },
): Pattern<Args, Output>;
export function definePattern(pattern: Pattern): Pattern {
  return pattern;
}

/** Lets the agents of a role that lists it write to the rest of the team. */
export const sendMessage: Tool<MessageDraft> = {
  name: "send_message",
  description:
    `Send a message to other agents. type: one of ${MESSAGE_TYPES.slice(2).join(", ")}. ` +
    "target: a node's id or a role; leave it out to reach all who subscribe to the type. " +
    "correlation_id: the id of the message that you answer.",
  // The message is a journaled step call, so running this again sends nothing twice.
  effect: "pure",
  input: messageDraftSchema,
  run: async (draft, step) => `Sent as ${(await step.send(draft)).id}.`,
};
