import type { CallRecord } from "../plans/node-state.ts";
import type { Json } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { PlanNode } from "../protocol/plan.ts";
import type { Role } from "../protocol/role.ts";
import type { Place } from "../protocol/step.ts";
import type { ActorRef } from "../runtime/actor.ts";
import type { Catalog } from "./brief.ts";
import type { OrchestratorHandlers } from "./orchestrator.ts";
import type { Services } from "./wiring.ts";

/** What is the same for every agent of a run. */
export interface Setting {
  readonly catalog: Catalog;
  readonly rootTask: string;
}

/** That, and the actors that a live run has around it. */
export interface Surroundings extends Setting {
  readonly orchestrator: ActorRef<OrchestratorHandlers>;
  readonly services: Services;
  /** Whether anyone wants the deltas of its model calls. */
  readonly streams: boolean;
}

/** The work of an agent node. */
export interface Part {
  readonly role: Role;
  readonly model: string;
  readonly task: AgentMessage;
  readonly results: readonly AgentMessage[];
  readonly partial: boolean;
}

/** One attempt at one node. */
export interface Assignment<Around = Surroundings> {
  readonly surroundings: Around;
  readonly node: PlanNode;
  readonly place: Place;
  readonly work: Part | { readonly name: string; readonly args: Json };
  /** Whether a zod schema on the host judges the output. */
  readonly parsed: boolean;
  /** What the attempt had done before a crash or a pause, and how long that took. */
  readonly calls: ReadonlyMap<string, CallRecord> | undefined;
  readonly clockMs: number;
}
