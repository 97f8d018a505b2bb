import type { Delta, ModelRequest } from "../protocol/model.ts";
import type { ActorRef, Context, SendOptions } from "../runtime/actor.ts";
import { defineTopic, type Topic } from "../runtime/topic.ts";
import type { GatewayHandlers } from "./gateway.ts";
import type { JournalHandlers } from "./journal.ts";
import type { HostToolboxHandlers, ToolboxHandlers } from "./toolbox.ts";

/** The actors that all runs share. */
export interface Services {
  readonly journal: ActorRef<JournalHandlers>;
  readonly gateway: ActorRef<GatewayHandlers>;
  readonly host: ActorRef<HostToolboxHandlers>;
  /** One for each thread that runs tools with a `module`. With none, those run on the host too. */
  readonly workshops: readonly ActorRef<ToolboxHandlers>[];
}

/** A run's orchestrator, or a node's agent, that crashes more often than this is given up. */
export const MOST_CRASHES = 3;

/** The engine's own asks need no timeout: the node's covers them, and a dead thread fails them at once. */
export const PATIENTLY: SendOptions = { timeoutMs: Infinity };

/** A piece of an answer as it streams. Deltas are not journaled, and a call that is made again sends them again. */
export interface NodeDelta extends Delta {
  readonly node_id: string;
  readonly attempt: number;
}

export function deltasOf(runId: string): Topic<NodeDelta> {
  return defineTopic(`troupe:deltas:${runId}`);
}

export function deltaSink(
  ctx: Context,
  { caller: { run_id, node_id, attempt } }: ModelRequest,
): (delta: Delta) => void {
  const topic = deltasOf(run_id);
  return ({ kind, text }) => ctx.publish(topic, { node_id, attempt, kind, text });
}

/** The ids of runs that another process has asked to cancel. */
export const cancelRequests = defineTopic<string>("troupe:cancel-requests");
