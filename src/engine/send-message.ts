import { MESSAGE_TYPES, type MessageDraft } from "../protocol/message.ts";
import { messageDraftSchema } from "../protocol/schemas.ts";
import type { Tool } from "../protocol/tool.ts";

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
