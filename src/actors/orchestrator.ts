import { RunState } from "../plans/state.ts";
import type { Failure } from "../protocol/errors.ts";
import type { Entry, Happening } from "../protocol/event.ts";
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

export type Verdict =
  { readonly output: Json } | { readonly error: Failure } | { readonly inDoubt: readonly string[] };
export type Stop = "paused" | "cancelled";

export interface Report {
  readonly node_id: string;
  readonly attempt: number;
  readonly happening: Happening;
  readonly hurry?: boolean;
}

export interface OrchestratorHandlers {
  record(report: Report): void;
  /** Answers once the event is durable. */
  commit(report: Report): Later<void>;
  submit(result: { node_id: string; attempt: number; verdict: Verdict }): void;
  send(call: { attempt: number; key: string; hash: string; message: AgentMessage }): Later<void>;
  inbox(nodeId: string): AgentMessage[];
  board(): ActorRef<BlackboardHandlers>;
  stop(status: Stop): void;
  /** These two it tells itself. */
  begin(resumed: boolean): void;
  flush(): void;
}

/** An answer for calls in doubt: the one with this id, or all of them. */
export interface Answer {
  readonly approved: boolean;
  readonly id?: string;
}

/** How a run comes to this orchestrator. A `recover` follows one that died, perhaps before it had stored anything. */
export type Opening =
  | { readonly kind: "start" | "recover"; readonly input: Json; readonly trace_id: string }
  /** `seq` is the latest event that its asker saw. */
  | { readonly kind: "resume"; readonly seq: number; readonly force: boolean; readonly answer?: Answer };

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
  if (stored.length === 0 && opening.kind !== "resume") {
    const payload = {
      plan: brief.plan,
      input: opening.input,
      trace_id: opening.trace_id,
      parsed_nodes: brief.parsedNodes,
    };
    unsent.push({ type: "run:started", payload, timestamp: ctx.now(), parent: 0, node_id: null, attempt: 0 });
  }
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
