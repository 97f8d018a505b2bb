import { RunState } from "../plans/state.ts";
import { type Failure, TroupeError } from "../protocol/errors.ts";
import type { Entry, Happening, Payloads } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import { type ActorRef, type Context, defineActor, type Later } from "../runtime/actor.ts";
import { decodeAll } from "../stores/codec.ts";
import type { BlackboardHandlers } from "./blackboard.ts";
import { openBrief } from "./brief.ts";
import { Conductor } from "./conductor.ts";
import { RunLog, type Tenure } from "./run-log.ts";
import type { SupervisorHandlers } from "./supervisor.ts";
import { PATIENTLY, type Services } from "./wiring.ts";
import type { Pause } from "./holds.ts";
import type { Product } from "./node-work.ts";
import type { Grant } from "./purse.ts";
import type { Want } from "../plans/spending.ts";
import type { Budget } from "../protocol/budget.ts";
import type { Decision } from "../protocol/result.ts";

export type Verdict = Product | { readonly error: Failure } | { readonly pause: Pause };
export type Stop = "paused" | "cancelled";

export interface Report {
  readonly node_id: string;
  readonly attempt: number;
  readonly happening: Happening;
  readonly hurry?: boolean;
}

/** A model call that is about to be made. */
export interface Bid {
  readonly node_id: string;
  readonly attempt: number;
  readonly request: Omit<Payloads["llm:request"], "reserved">;
  readonly want: Want;
}

export interface OrchestratorHandlers {
  record(report: Report): void;
  /** Answers once the event is durable. */
  commit(report: Report): Later<void>;
  /** Answers once the budget has room for the call and its request is durable, or once it never will have. */
  reserve(bid: Bid): Later<Grant>;
  /** Answers once the answer is durable. False if the run has stopped, and must be resumed to hear it. */
  answer(answer: Answer): Later<boolean>;
  submit(result: { node_id: string; attempt: number; verdict: Verdict }): void;
  send(call: Payloads["agent:message"] & { attempt: number }): Later<void>;
  inbox(nodeId: string): AgentMessage[];
  board(): ActorRef<BlackboardHandlers>;
  stop(status: Stop): void;
  /** These two it tells itself. */
  begin(resumed: boolean): void;
  flush(): void;
}

/** A person's word on the approvals and calls in doubt with these ids. */
export interface Answer {
  readonly decision: Decision;
  readonly ids: readonly string[];
  /** The latest event that the person saw. */
  readonly seq: number;
}

/** How a run comes to this orchestrator. A `recover` follows one that died, perhaps before it had stored anything. */
export type Opening =
  | {
      readonly kind: "start" | "recover";
      readonly input: Json;
      readonly trace_id: string;
      readonly budget?: Budget;
    }
  /** `seq` is the latest event that its asker saw. */
  | {
      readonly kind: "resume";
      readonly seq: number;
      readonly force: boolean;
      readonly retry: boolean;
      readonly answer?: Answer;
      readonly budget?: Budget;
    }
  | { readonly kind: "cancel" };

export interface Commission {
  readonly run_id: string;
  /** A `Brief`, as JSON. */
  readonly brief: string;
  readonly opening: Opening;
  readonly streams: boolean;
  /** A stop that was asked for before this orchestrator began. */
  readonly stop?: Stop;
  readonly services: Services;
  readonly supervisor: ActorRef<SupervisorHandlers>;
}

type Ctx = Context<OrchestratorHandlers>;

/** Runs one plan. All that it knows is in the journal, so a new one can carry on wherever it dies. */
export const Orchestrator = defineActor({
  name: "orchestrator",
  module: import.meta.url,
  setup(ctx: Ctx, commission: Commission): OrchestratorHandlers | Promise<OrchestratorHandlers> {
    const { run_id, opening, services } = commission;
    if (opening.kind === "start") return open(ctx, commission, { run_id, epoch: 1, chunks: [] });
    const claim = { run_id, force: opening.kind === "resume" && opening.force };
    return ctx
      .ask(services.journal, "claim", claim, PATIENTLY)
      .then((claimed) => open(ctx, commission, { run_id, epoch: 1, chunks: [], ...claimed }));
  },
});

function open(ctx: Ctx, commission: Commission, tenure: Tenure): OrchestratorHandlers {
  const { opening, services } = commission;
  const brief = openBrief(commission.brief);
  const stored = decodeAll(tenure.chunks);
  const unsent: Entry[] = [];
  if (stored.length === 0 && "input" in opening) {
    const payload = {
      plan: brief.plan,
      input: opening.input,
      trace_id: opening.trace_id,
      parsed_nodes: brief.parsedNodes,
      servers: brief.servers,
      budget: opening.budget,
    };
    unsent.push({ type: "run:started", payload, timestamp: ctx.now(), parent: 0, node_id: null, attempt: 0 });
  }
  if (stored.length + unsent.length === 0)
    throw new TroupeError("unknown_run", `Run ${tenure.run_id} has been deleted.`);
  const log = new RunLog(
    ctx,
    services.journal,
    tenure,
    RunState.of(stored.length > 0 ? stored : unsent, brief.graph),
    unsent,
  );
  const conductor = new Conductor(ctx, commission, brief.catalog, log);
  // Agents spawned in `setup` would start one after another.
  ctx.tell(ctx.self, "begin", stored.length > 0, { priority: "urgent" });
  return conductor;
}
