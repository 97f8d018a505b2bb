import type { Json } from "../protocol/json.ts";
import type { Completion, ModelRequest, TokenUsage } from "../protocol/model.ts";

export interface DetailedReply {
  readonly content?: string;
  /** Sent as the content, in JSON. */
  readonly json?: Json;
  readonly reasoning?: string;
  /** Arguments given as a string are sent as they are, so they may be malformed. */
  readonly tool_calls?: readonly { readonly name: string; readonly arguments: object | string }[];
  readonly finish_reason?: Completion["finish_reason"];
  /** By default four characters count as one token. Null reports no usage at all. */
  readonly usage?: Partial<TokenUsage> | null;
  readonly delay_ms?: number;
  /** Fails as a server that answered with this status would. */
  readonly error?: { readonly status: number; readonly message: string; readonly retry_after_ms?: number };
  /** The stream ends halfway. */
  readonly cut?: boolean;
  /** Never answers: the call lasts until it is aborted. */
  readonly stall?: boolean;
}

export type Reply = string | DetailedReply;

/** A script for each caller: by its node, else by its role, else the default. */
export interface Cast {
  readonly nodes?: Readonly<Record<string, Script>>;
  readonly roles?: Readonly<Record<string, Script>>;
  readonly default?: Script;
}

/**
 * An array holds the turns of a conversation, and its last reply repeats. The turn is read from the request,
 * so no interleaving changes it, and a retry gets the same reply again. To fail only once, use a function.
 */
export type Script = Reply | readonly Reply[] | ((request: ModelRequest) => Reply | Promise<Reply>) | Cast;

export async function replyTo(request: ModelRequest, script: Script | undefined): Promise<DetailedReply> {
  const reply = (await choose(request, script)) ?? `A scripted answer for node "${request.caller.node_id}".`;
  return typeof reply === "string" ? { content: reply } : reply;
}

function choose(request: ModelRequest, script: Script | undefined): Reply | Promise<Reply> | undefined {
  if (typeof script === "function") return script(request);
  if (typeof script !== "object") return script;
  if (isTurns(script)) {
    const turn = request.messages.filter((message) => message.role === "assistant").length;
    return script[Math.min(turn, script.length - 1)];
  }
  if (!isCast(script)) return script;
  const { node_id, role } = request.caller;
  return choose(request, own(script.nodes, node_id) ?? own(script.roles, role) ?? script.default);
}

function isTurns(script: Script): script is readonly Reply[] {
  return Array.isArray(script);
}

function isCast(script: Cast | DetailedReply): script is Cast {
  return "nodes" in script || "roles" in script || "default" in script;
}

/** A node may be called "constructor". */
function own(scripts: Cast["nodes"], name: string): Script | undefined {
  return scripts !== undefined && Object.hasOwn(scripts, name) ? scripts[name] : undefined;
}
