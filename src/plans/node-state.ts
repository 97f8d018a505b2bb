import type { Failure } from "../protocol/errors.ts";
import type { Outcome, Payloads } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { Decision, NodeStatus } from "../protocol/result.ts";
import type { Crossings } from "./crossings.ts";

/** What the journal knows of one `step` call. */
export interface CallRecord {
  readonly hash: string;
  /** Of the event that began it. */
  readonly seq: number;
  /** Of the event that gave its outcome. */
  endSeq: number;
  readonly use?: Payloads["tool:use"];
  question?: Payloads["approval:requested"];
  outcome?: Outcome;
  /** For a model call: the tokens that its answer took. */
  generated?: number;
  /** For a call in doubt: whether it may be made again. */
  decision?: Decision;
}

export class NodeState {
  status: NodeStatus = "pending";
  attempt = 0;
  output: Json = null;
  error: Failure | null = null;
  /** Dependencies that have yet to settle. */
  waitingFor: number;
  /** The failed node that keeps this one from running, or its own id if it is that node. */
  blockedBy: string | undefined = undefined;
  /** Failed attempts since the start, or since it fell back. */
  failures = 0;
  fellBack = false;
  retryAt = 0;
  /** The latest event that moved it on. */
  seq = 1;
  settledAt = 0;
  /** The following belong to the current attempt. */
  calls: Map<string, CallRecord> | undefined = undefined;
  crossings: Crossings | undefined = undefined;
  clockMs = 0;
  /** The calls that it has paused for an answer to. */
  held: readonly string[] | undefined = undefined;
  overBudget = false;
  degraded = false;
  /** Whether it has done something that a cached output could not stand for. */
  entangled = false;
  cached: Payloads["agent:dispatch:complete"]["cached"] = undefined;

  constructor(waitingFor: number) {
    this.waitingFor = waitingFor;
  }
}

export function isSettled(status: NodeStatus): boolean {
  return status === "succeeded" || status === "failed" || status === "skipped";
}
