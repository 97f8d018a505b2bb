import { quote } from "../plans/wording.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import type { Decision } from "../protocol/result.ts";
import type { Call } from "./call.ts";

/** The question that comes before a call to a tool that needs approval. */
export function toolApproval(
  key: string,
  tool: string,
  args: Json,
): { key: string; call: Extract<Call, { kind: "approve" }> } {
  return { key: `${key}/approval`, call: { kind: "approve", about: "tool", subject: { tool, args } } };
}

export function rejection(what: string, { feedback }: Decision): TroupeError {
  return new TroupeError("rejected", `${what} was rejected${feedback === undefined ? "." : `: ${feedback}`}`);
}

export function toolRejection(tool: string, decision: Decision): TroupeError {
  return rejection(`The call to ${quote(tool)}`, decision);
}
