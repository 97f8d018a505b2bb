import type { Json } from "./json.ts";
import type { Priority } from "./priority.ts";

export const MESSAGE_TYPES = [
  "task_assign",
  "result_submit",
  "review_request",
  "review_verdict",
  "context_query",
  "context_response",
  "conflict_alert",
  "handoff",
] as const;

export type MessageType = (typeof MESSAGE_TYPES)[number];

export const BROADCAST = "broadcast";
export const ORCHESTRATOR = "orchestrator";
/** The source of feedback that came with an approval. */
export const PERSON = "a person";

/** What agents and their orchestrator say to each other. */
export interface AgentMessage {
  readonly id: string;
  readonly type: MessageType;
  /** The sender's role, tool or pattern, or `"orchestrator"`. */
  readonly source: string;
  /** A node's id, `"orchestrator"`, or `"broadcast"` for every node that subscribes to the type. */
  readonly target: string;
  /** The node whose work the message is about. */
  readonly node_id: string;
  /** Null while the body travels as `payload_ref`. */
  readonly payload: Json;
  /** The blackboard entry that holds a large payload. */
  readonly payload_ref?: string;
  readonly priority: Priority;
  /** Milliseconds since 1970. */
  readonly timestamp: number;
  /** The id of the message that this one answers, or its own id. */
  readonly correlation_id: string;
  /** On a result that a weaker model gave in place of the one asked for. */
  readonly degraded?: true;
}

/** The part of a message that its sender writes. */
export interface MessageDraft {
  readonly type: MessageType;
  readonly payload: Json;
  readonly target?: string;
  readonly priority?: Priority;
  readonly correlation_id?: string;
}
