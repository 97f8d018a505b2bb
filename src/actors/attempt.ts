import type { CallRecord } from "../plans/node-state.ts";
import { type Failure, fromFailure } from "../protocol/errors.ts";
import type { Happening, Outcome } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { ActorRef, Context, Task } from "../runtime/actor.ts";
import { uncopied } from "../runtime/value.ts";
import type { AgentHandlers } from "./agent.ts";
import type { Assignment } from "./assignment.ts";
import type { BlackboardHandlers } from "./blackboard.ts";
import { NodeClock } from "./node-clock.ts";
import type { Bid, Verdict } from "./orchestrator.ts";
import { PATIENTLY } from "./wiring.ts";
import { type Redact, redactor } from "../plans/redact.ts";
import { type Call, hashOfCall } from "./call.ts";
import { Holds } from "./holds.ts";
import type { Decision } from "../protocol/result.ts";
import type { Want } from "../plans/spending.ts";
import type { Grant } from "./purse.ts";

const DEFAULT_TIMEOUT_SEC = 600;

export function unwrap(outcome: Outcome): Json {
  if ("error" in outcome) throw fromFailure(outcome.error);
  return outcome.output;
}

/** For work whose agent is stopping: user code must not be able to catch that and go on. */
export function never(): Promise<never> {
  return new Promise(() => {});
}

/** An agent's line to the journal, by way of its orchestrator, and its memory of the calls that it has made. */
export class Attempt {
  readonly ctx: Context<AgentHandlers>;
  readonly assignment: Assignment;
  readonly clock: NodeClock;
  readonly holds: Holds;
  readonly redact: Redact;
  #calls: Map<string, CallRecord> | undefined;
  #board: ActorRef<BlackboardHandlers> | undefined;
  #over = false;

  constructor(ctx: Context<AgentHandlers>, assignment: Assignment) {
    this.ctx = ctx;
    this.assignment = assignment;
    this.holds = new Holds(ctx, (pause) => this.end({ pause }));
    this.redact = redactor(assignment.surroundings.catalog.redactions);
    this.#calls = assignment.calls && new Map(assignment.calls);
    const seconds = assignment.node.timeout_sec ?? DEFAULT_TIMEOUT_SEC;
    const error = {
      code: "timeout",
      message: `The node did not finish within its timeout_sec of ${seconds}.`,
    };
    this.clock = new NodeClock(ctx, seconds * 1000, assignment.clockMs, () => this.end({ error }));
  }

  /** What is known of the call at `key`. If it asked for something else before, the attempt is over. */
  recall(key: string, requestHash: string): CallRecord | "diverged" | undefined {
    const record = this.#calls?.get(key);
    if (!record || record.hash === requestHash) return record;
    const error: Failure = {
      code: "diverged",
      message: `Call ${key} is not the one that the journal holds. The node's code, role or tools have changed, or its code depends on something outside its step. Resume again to start the node afresh.`,
    };
    this.end({ error });
    return "diverged";
  }

  /** Keeps a call for a function that runs again while this agent lives, as when its thread dies. */
  remember(key: string, requestHash: string, outcome?: Outcome): void {
    (this.#calls ??= new Map()).set(key, { hash: requestHash, seq: 0, endSeq: 0, outcome });
  }

  /** With `hurry`, the event is committed at once, though nothing waits for that. */
  record(happening: Happening, hurry = false): void {
    const { surroundings, place } = this.assignment;
    if (!this.#over)
      this.ctx.tell(
        surroundings.orchestrator,
        "record",
        uncopied({ node_id: place.node_id, attempt: place.attempt, happening, hurry }),
      );
  }

  /** Resolves once this event and all before it are durable. */
  commit(task: Task, happening: Happening): Promise<void> {
    const { surroundings, place } = this.assignment;
    if (this.#over) return never();
    return task.ask(
      surroundings.orchestrator,
      "commit",
      uncopied({ node_id: place.node_id, attempt: place.attempt, happening }),
      PATIENTLY,
    );
  }

  /** Resolves once the budget has ruled on a model call, and its request is durable if it may go. */
  reserve(task: Task, request: Bid["request"], want: Want): Promise<Grant> {
    const { surroundings, place } = this.assignment;
    if (this.#over) return never();
    return task.ask(
      surroundings.orchestrator,
      "reserve",
      uncopied({ node_id: place.node_id, attempt: place.attempt, request, want }),
      PATIENTLY,
    );
  }

  /** Gives a person's answer if there is one. If not, it asks, and the attempt pauses. */
  async approve(key: string, call: Extract<Call, { kind: "approve" }>): Promise<Decision> {
    const hash = hashOfCall(call);
    const record = this.recall(key, hash);
    if (record === "diverged") return never();
    if (record?.decision) return record.decision;
    if (!record)
      this.record(
        { type: "approval:requested", payload: { key, hash, kind: call.about, subject: call.subject } },
        true,
      );
    this.remember(key, hash);
    return this.holds.hold(key, "person");
  }

  async board(task: Task): Promise<ActorRef<BlackboardHandlers>> {
    return (this.#board ??= await task.ask(
      this.assignment.surroundings.orchestrator,
      "board",
      undefined,
      PATIENTLY,
    ));
  }

  /** Ends the leases of the call at `key` and of all within it. */
  releaseLeases(key: string): void {
    const { node_id, attempt } = this.assignment.place;
    if (this.#board) this.ctx.tell(this.#board, "release", `${node_id}/${attempt}/${key}/`);
  }

  /** Only the first verdict counts. Stopping cancels whatever is still under way. */
  end(verdict: Verdict): void {
    if (this.#over) return;
    this.#over = true;
    const { surroundings, place } = this.assignment;
    this.ctx.tell(
      surroundings.orchestrator,
      "submit",
      uncopied({ node_id: place.node_id, attempt: place.attempt, verdict }),
    );
    this.ctx.stop();
  }
}
