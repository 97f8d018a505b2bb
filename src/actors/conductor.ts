import { actorOf } from "../plans/casting.ts";
import { inboxOf, judgeMessage, resultMessage, taskMessage } from "../plans/mail.ts";
import { recoveryOf } from "../plans/recovery.ts";
import { finalStatus, questionsFor, resultOf } from "../plans/result.ts";
import type { NodeState } from "../plans/node-state.ts";
import type { RunState } from "../plans/state.ts";
import { quote } from "../plans/wording.ts";
import { type Failure, toFailure } from "../protocol/errors.ts";
import type { Happening } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { PlanNode } from "../protocol/plan.ts";
import { PRIORITIES } from "../protocol/priority.ts";
import type { ActorRef, Cancel, Context, Exit, Later, SpawnOptions } from "../runtime/actor.ts";
import { uncopied } from "../runtime/value.ts";
import { Agent } from "./agent.ts";
import { assign, castOf, sourceOf } from "./assign.ts";
import type { Surroundings } from "./assignment.ts";
import { Blackboard, type BlackboardHandlers } from "./blackboard.ts";
import type { Catalog } from "./brief.ts";
import type { Answer, Bid, Commission, OrchestratorHandlers, Report, Stop, Verdict } from "./orchestrator.ts";
import type { RunLog } from "./run-log.ts";
import { MOST_CRASHES } from "./wiring.ts";
import type { Product } from "./node-work.ts";
import { type Grant, Purse } from "./purse.ts";
import { onAbort } from "../runtime/scope.ts";

/** With this many agents at work, further ones that talk to models are spread over the pool. */
const WIDE = 16;
const BESIDE: SpawnOptions = { restart: "temporary" };
const SPREAD: SpawnOptions = { restart: "temporary", placement: "pool" };

/** The orchestrator's handlers: turns what agents report into events, and what the state then allows into agents. */
export class Conductor implements OrchestratorHandlers {
  readonly #ctx: Context<OrchestratorHandlers>;
  readonly #commission: Commission;
  readonly #log: RunLog;
  readonly #state: RunState;
  readonly #surroundings: Surroundings;
  /** By node: its agent, or the timer of its retry. The run is over when there are none. */
  readonly #busy = new Map<number, { readonly agent?: ActorRef; readonly cancel: Cancel }>();
  #board: ActorRef<BlackboardHandlers> | undefined;
  #purse: Purse | undefined;
  #stop: Stop | undefined;
  #finished = false;
  #crashes: Map<number, number> | undefined;

  constructor(ctx: Context<OrchestratorHandlers>, commission: Commission, catalog: Catalog, log: RunLog) {
    const { services, streams, stop } = commission;
    this.#ctx = ctx;
    this.#commission = commission;
    this.#log = log;
    this.#state = log.state;
    this.#stop = commission.opening.kind === "cancel" ? "cancelled" : stop;
    this.#surroundings = {
      orchestrator: ctx.self,
      services,
      catalog,
      rootTask: log.state.start.plan.root_task,
      streams,
    };
  }

  begin(resumed: boolean): void {
    const { opening, supervisor, run_id } = this.#commission;
    const state = this.#state;
    // If the run has been resumed since, this is a repeat, unless it answers what is still open.
    const asked =
      opening.kind === "resume" &&
      (state.resumedAt <= opening.seq ||
        (opening.answer !== undefined && questionsFor(state, opening.answer).length > 0));
    const reopens =
      state.ended === "paused"
        ? asked || this.#stop === "cancelled"
        : state.ended === "failed" && asked && opening.retry;
    const over = state.ended !== undefined && !reopens;
    const payload = asked
      ? ({ reason: opening.retry ? "asked" : "continued", budget: opening.budget } as const)
      : ({ reason: "recovered" } as const);
    if (resumed && !over) this.#log.add({ type: "run:resumed", payload }, state.seq);
    if (asked && opening.answer && !over) this.#answer(opening.answer);
    this.#log.commit(() => this.#ctx.tell(supervisor, "started", run_id));
    if (over) return this.#finish();

    state.ready = [];
    state.nodes.forEach(({ status, waitingFor }, index) => {
      if (status === "running" || (status === "pending" && waitingFor === 0)) state.ready.push(index);
    });
    this.#advance();
  }

  record({ node_id, attempt, happening, hurry }: Report): void {
    if (this.#finished) return;
    this.#log.add(happening, causeOf(happening, this.#state.node(node_id)), node_id, attempt);
    if (hurry) this.#log.commit();
    if (happening.type === "llm:completion" || happening.type === "llm:error") this.#purse?.review();
  }

  commit(report: Report): Later<void> {
    return this.#ctx.later(
      () =>
        new Promise((resolve) => {
          // Its agent is being stopped. An intent now would leave a call in doubt that was never made.
          if (this.#stop) return;
          this.record(report);
          this.#log.commit(resolve);
        }),
    );
  }

  reserve({ node_id, attempt, request, want }: Bid): Later<Grant> {
    return this.#ctx.later(
      (task) =>
        new Promise((resolve) => {
          const place = (this.#purse ??= new Purse(this.#state.spending)).ask(node_id, want, (grant) => {
            if (this.#stop || !this.#busy.has(this.#state.graph.index.get(node_id) as number)) return;
            if (grant.kind !== "go") return resolve(grant);
            const payload = { ...request, max_tokens: grant.maxTokens, reserved: grant.reservation };
            this.record({ node_id, attempt, happening: { type: "llm:request", payload } });
            this.#log.commit(() => resolve(grant));
          });
          if (place.list) onAbort(task.signal, () => place.remove());
        }),
    );
  }

  answer(answer: Answer): Later<boolean> {
    const open = !this.#finished && !this.#stop;
    if (open) this.#answer(answer);
    const durable = new Promise<boolean>((resolve) =>
      open ? this.#log.commit(() => resolve(true)) : resolve(false),
    );
    this.#advance();
    return this.#ctx.later(() => durable);
  }

  submit({ node_id, verdict }: { node_id: string; verdict: Verdict }): void {
    const index = this.#state.graph.index.get(node_id) as number;
    this.#release(index);
    if ("output" in verdict) this.#complete(index, verdict);
    else if ("error" in verdict) this.#fail(index, verdict.error);
    else this.#note(index, { type: "node:paused", payload: verdict.pause });
    this.#advance();
  }

  send({ attempt, key, order, hash, message }: Parameters<OrchestratorHandlers["send"]>[0]): Later<void> {
    return this.#ctx.later(async () => {
      // A function that runs again may repeat a call whose answer it never got.
      if (this.#state.node(message.node_id).calls?.has(key)) return;
      const { orderDependent } = judgeMessage(this.#state, this.#surroundings.catalog.roles, message);
      const payload = { key, order, hash, message, order_dependent: orderDependent || undefined };
      this.record({ node_id: message.node_id, attempt, happening: { type: "agent:message", payload } });
    });
  }

  inbox(nodeId: string): AgentMessage[] {
    const [node] = this.#at(this.#state.graph.index.get(nodeId) as number);
    return inboxOf(this.#state, this.#surroundings.catalog.roles, node);
  }

  /** Made on first use: most runs share nothing but outputs. */
  board(): ActorRef<BlackboardHandlers> {
    if (this.#board) return this.#board;
    const { graph, nodes, writes } = this.#state;
    const outputs = new Map<string, Json>();
    nodes.forEach(
      ({ status, output }, index) =>
        status === "succeeded" && outputs.set((graph.nodes[index] as PlanNode).node_id, output),
    );
    const seed = { brief: this.#commission.brief, orchestrator: this.#ctx.self, writes, outputs };
    this.#board = this.#ctx.spawn(Blackboard, seed, BESIDE);
    // Its end is ours, and the journal restores both.
    this.#ctx.watch(this.#board);
    return this.#board;
  }

  stop(status: Stop): void {
    if (this.#stop !== "cancelled") this.#stop = status;
    for (const [index, { agent }] of this.#busy) {
      if (agent) void this.#ctx.stop(agent);
      else this.#release(index);
    }
    this.#advance();
  }

  flush(): void {
    this.#log.flush();
  }

  /** Starts whatever can start, and finishes the run if that leaves nothing under way. */
  #advance(): void {
    const state = this.#state;
    this.#purse?.review();
    while (state.ready.length > 0 && !this.#stop) {
      const { ready } = state;
      state.ready = [];
      if (ready.length > 1) ready.sort((a, b) => urgencyOf(this.#at(b)[0]) - urgencyOf(this.#at(a)[0]));
      for (const index of ready) this.#start(index);
    }
    if (this.#busy.size === 0) this.#finish();
  }

  #start(index: number): void {
    const [, { blockedBy, retryAt }] = this.#at(index);
    const wait = retryAt && retryAt - this.#ctx.now();
    if (blockedBy !== undefined) {
      const error = {
        code: "dependency_failed",
        message: `It depends on ${quote(blockedBy)}, which failed.`,
      };
      this.#note(index, { type: "node:skipped", payload: { error } });
    } else if (wait > 0) {
      const retry = () => {
        this.#release(index);
        this.#dispatch(index);
        this.#advance();
      };
      this.#busy.set(index, { cancel: this.#ctx.after(wait, retry) });
    } else this.#dispatch(index);
  }

  /** Begins a node's next attempt, or takes up one that was interrupted. */
  #dispatch(index: number): void {
    const ctx = this.#ctx;
    const [node, state] = this.#at(index);
    const attempt = state.status === "running" ? state.attempt : state.attempt + 1;
    const options = "agent_role" in node && this.#busy.size >= WIDE ? SPREAD : BESIDE;
    let thread = ctx.self.thread;
    let failure: Failure | undefined;
    try {
      const assignment = assign(
        this.#commission.run_id,
        this.#state,
        index,
        attempt,
        this.#surroundings,
        ctx.now(),
      );
      const agent = ctx.spawn(Agent, uncopied(assignment), options);
      this.#busy.set(index, { agent, cancel: ctx.watch(agent, (exit) => this.#lose(index, exit)) });
      thread = agent.thread;
    } catch (error) {
      failure = toFailure(error);
    }
    if (state.status !== "running") {
      const payload =
        "agent_role" in node
          ? this.#castingOf(node, state, attempt, thread)
          : { agent: actorOf(node), thread };
      this.#log.add({ type: "agent:dispatch", payload }, state.seq, node.node_id, attempt);
    }
    if (failure) this.#fail(index, failure);
  }

  #castingOf(
    node: Extract<PlanNode, { agent_role: string }>,
    state: NodeState,
    attempt: number,
    thread: number,
  ) {
    const { role, model } = castOf(node, state, this.#surroundings.catalog);
    return { agent: role.name, thread, model, message: taskMessage(node, attempt, this.#ctx.now()) };
  }

  /** An agent ended without a verdict. The same attempt goes on, unless its agents keep failing. */
  #lose(index: number, exit: Exit): void {
    this.#release(index);
    if (exit.reason === "failed" && this.#countCrash(index) > MOST_CRASHES)
      this.#fail(index, toFailure(exit.error));
    else {
      if ("error" in exit)
        this.#note(index, { type: "agent:lost", payload: { error: toFailure(exit.error) } });
      this.#state.ready.push(index);
    }
    this.#advance();
  }

  #countCrash(index: number): number {
    const count = ((this.#crashes ??= new Map<number, number>()).get(index) ?? 0) + 1;
    this.#crashes.set(index, count);
    return count;
  }

  #complete(index: number, { output, cached, keep }: Product): void {
    const [node, state] = this.#at(index);
    const { attempt, degraded, entangled } = state;
    if (keep && !degraded && !entangled)
      this.#ctx.tell(this.#commission.services.journal, "cache", { key: keep, output });
    const source = "agent_role" in node && sourceOf(node, state, this.#surroundings.catalog);
    const result = source
      ? resultMessage(node, source, { attempt, output, degraded, settledAt: this.#ctx.now() })
      : undefined;
    // The output stands beside the message already, and is stored once.
    const message = result && { ...result, payload: null, payload_ref: node.node_id };
    this.#note(index, {
      type: "agent:dispatch:complete",
      payload: { output, message, cached, degraded: degraded || undefined },
    });
  }

  #fail(index: number, error: Failure): void {
    const recovery = recoveryOf(...this.#at(index), error, this.#ctx.now(), this.#ctx.random());
    this.#note(index, { type: "agent:dispatch:failed", payload: { error, ...recovery } });
  }

  #note(index: number, happening: Happening): void {
    const [{ node_id }, state] = this.#at(index);
    this.#log.add(happening, state.seq, node_id, state.attempt);
    if (this.#board && state.status === "succeeded")
      this.#ctx.tell(this.#board, "output", { node_id, output: state.output });
  }

  #release(index: number): void {
    this.#busy.get(index)?.cancel();
    this.#busy.delete(index);
    this.#purse?.dismiss(this.#at(index)[0].node_id);
    if (this.#board) this.#ctx.tell(this.#board, "release", `${this.#at(index)[0].node_id}/`);
  }

  #answer(answer: Answer): void {
    for (const { node_id, key } of questionsFor(this.#state, answer)) {
      this.#note(this.#state.graph.index.get(node_id) as number, {
        type: "approval:answered",
        payload: { key, ...answer.decision },
      });
    }
  }

  #finish(): void {
    if (this.#finished) return;
    this.#finished = true;
    const state = this.#state;
    const status = state.ended ?? finalStatus(state, this.#stop);
    if (!state.ended) this.#log.add({ type: "run:finished", payload: { status } }, state.seq);
    this.#log.commit(() => {
      const { supervisor, run_id } = this.#commission;
      this.#ctx.tell(supervisor, "finished", resultOf(run_id, state, status));
      this.#ctx.stop();
    });
  }

  #at(index: number): [PlanNode, NodeState] {
    return [this.#state.graph.nodes[index] as PlanNode, this.#state.nodes[index] as NodeState];
  }
}

function urgencyOf({ priority = "normal" }: PlanNode): number {
  return PRIORITIES.indexOf(priority);
}

/** A call's result follows from its start, a call from the tool that made it, and all else from the dispatch. */
function causeOf({ payload }: Happening, node: NodeState): number {
  const own = "key" in payload ? payload.key : "";
  for (let key = own; key !== ""; key = key.slice(0, Math.max(key.lastIndexOf("/"), 0))) {
    const call = node.calls?.get(key);
    if (call) return call.seq;
  }
  return node.seq;
}
