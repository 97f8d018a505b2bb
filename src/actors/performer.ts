import { INLINE_LENGTH, textOf } from "../plans/mail.ts";
import { callId } from "../plans/result.ts";
import { fieldOf, toFailure } from "../protocol/errors.ts";
import type { Outcome } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import { type AgentMessage, BROADCAST, type MessageDraft } from "../protocol/message.ts";
import type { Task } from "../runtime/actor.ts";
import { type Attempt, never, unwrap } from "./attempt.ts";
import { type Call, hashOfCall, NOW, type Position, waking } from "./call.ts";
import { ModelCalls } from "./model-calls.ts";
import { ToolCalls } from "./tool-calls.ts";
import { Turns } from "./turns.ts";
import { PATIENTLY } from "./wiring.ts";
import { redactCall } from "./secrets.ts";
import type { Lookup } from "./node-work.ts";

/** Failures that are a call's answer, and so are journaled. Any other is the engine's own, and the call is made again. */
const REFUSALS: readonly unknown[] = ["board_conflict", "not_granted", "undeliverable", "bad_input"];

/** Carries out the calls of an attempt's `step`, or answers them from the journal. */
export class Performer {
  readonly #attempt: Attempt;
  readonly #tools: ToolCalls;
  readonly #turns: Turns | undefined;
  #models: ModelCalls | undefined;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
    this.#tools = new ToolCalls(attempt);
    const { calls } = attempt.assignment;
    this.#turns = calls && new Turns(attempt.ctx, calls);
  }

  perform(task: Task, position: Position, call: Call): Promise<unknown> {
    const answer = this.#answer(task, position, call);
    return (
      this.#turns?.inOrder(call.kind === "sleep" ? waking(position.key) : position.key, answer) ?? answer
    );
  }

  #answer(task: Task, position: Position, given: Call): Promise<unknown> {
    const { redact, assignment } = this.#attempt;
    const call = assignment.surroundings.catalog.redactions.length > 0 ? redactCall(given, redact) : given;
    if (call.kind === "tool") return this.#tools.call(task, position, call.name, call.args);
    if (call.kind === "model")
      return (this.#models ??= new ModelCalls(this.#attempt)).call(task, position.key, call.request);
    return this.#performQuick(task, position, call);
  }

  /** Fills in the payloads that travelled as references. */
  async withBodies(task: Task, messages: readonly AgentMessage[]): Promise<readonly AgentMessage[]> {
    const refs = messages.flatMap(({ payload_ref }) => payload_ref ?? []);
    if (refs.length === 0) return messages;
    const bodies = (await task.ask(await this.#attempt.board(task), "bodies", refs, PATIENTLY)).values();
    return messages.map((message) =>
      message.payload_ref === undefined ? message : { ...message, payload: bodies.next().value as Json },
    );
  }

  async #performQuick(
    task: Task,
    position: Position,
    call: Exclude<Call, { kind: "tool" | "model" }>,
  ): Promise<unknown> {
    const attempt = this.#attempt;
    const { ctx, assignment } = attempt;
    const { orchestrator, services } = assignment.surroundings;
    const { run_id, node_id } = assignment.place;
    const { key } = position;
    const observe = (make: () => unknown) =>
      this.#once(key, call, make, true, call.kind === "read" ? position.order : undefined);
    switch (call.kind) {
      case "now":
        return observe(() => ctx.now());
      case "random":
        return observe(() => ctx.random());
      case "sleep":
        return this.#sleep(task, key, call);
      case "parse":
        return observe(() =>
          task.ask(services.host, "parse", { run_id, node_id, value: call.value }, PATIENTLY),
        );
      case "inbox":
        return this.withBodies(
          task,
          (await observe(() => task.ask(orchestrator, "inbox", node_id, PATIENTLY))) as AgentMessage[],
        );
      case "read":
        return observe(async () =>
          task.ask(
            await attempt.board(task),
            "read",
            { node_id, entry: call.entry, live: call.live },
            PATIENTLY,
          ),
        );
      case "approve":
        return attempt.approve(key, call);
      case "lookup":
        return observe(() => this.#lookUp(task, call));
      case "lease":
        return this.#lease(task, key, call.entry);
      case "release":
        // Run again, the recipe could be given another value, and its caller would take another path.
        this.#journal(key, hashOfCall(call), call, { error: call.error }, true);
        return attempt.releaseLeases(key);
      case "write":
        return this.#write(task, position, call);
      case "send":
        return this.#once(key, call, (hash) => this.#send(task, position, hash, call.draft), false);
    }
  }

  /** Makes a call unless its outcome is known. The board and the orchestrator journal what they accept themselves. */
  async #once(
    key: string,
    call: Call,
    make: (hash: string) => unknown,
    journalOutput: boolean,
    order?: Position["order"],
  ): Promise<unknown> {
    const attempt = this.#attempt;
    const hash = hashOfCall(call);
    const record = attempt.recall(key, hash);
    if (record === "diverged") return never();
    if (record?.outcome) return unwrap(record.outcome);
    let outcome: Outcome;
    let timingShows = call.kind === "read" && call.live;
    try {
      outcome = { output: ((await make(hash)) ?? null) as Json };
    } catch (error) {
      if (!REFUSALS.includes(fieldOf(error, "code"))) throw error;
      outcome = { error: toFailure(error) };
      timingShows = outcome.error.code === "board_conflict" || fieldOf(error, "orderDependent") === true;
    }
    if (journalOutput || "error" in outcome) this.#journal(key, hash, call, outcome, timingShows, order);
    else attempt.remember(key, hash, outcome);
    return unwrap(outcome);
  }

  #journal(
    key: string,
    hash: string,
    call: Call,
    outcome: Outcome,
    timingShows: boolean,
    order?: Position["order"],
  ): void {
    this.#attempt.remember(key, hash, outcome);
    this.#attempt.record({
      type: "step:result",
      payload: {
        key,
        hash,
        kind: call.kind,
        entry: "entry" in call ? call.entry : undefined,
        order,
        ...outcome,
        order_dependent: timingShows || undefined,
      },
    });
  }

  /** The time to wake is what is journaled, so a resume waits only for what is left. */
  async #sleep(task: Task, key: string, call: Extract<Call, { kind: "sleep" }>): Promise<void> {
    const { ctx } = this.#attempt;
    const until = this.#once(key, call, () => ctx.now() + call.ms, true);
    await task.sleep(Number(await (this.#turns?.inOrder(key, until) ?? until)) - ctx.now());
    await this.#once(waking(key), NOW, () => ctx.now(), true);
  }

  async #lookUp(task: Task, call: Extract<Call, { kind: "lookup" }>): Promise<Lookup> {
    const { host, journal } = this.#attempt.assignment.surroundings.services;
    const key = await task.ask(host, "fingerprint", call, PATIENTLY);
    // The cache only saves work, so a journal that is restarting is a miss.
    const hit = await task
      .ask(journal, "cached", { key, similarity: call.similarity }, PATIENTLY)
      .catch(() => undefined);
    return { key, hit: hit && { ...hit, output: this.#attempt.redact(hit.output) } };
  }

  async #lease(task: Task, key: string, entry: string): Promise<unknown> {
    const attempt = this.#attempt;
    const record = attempt.recall(key, hashOfCall({ kind: "lease", entry }));
    if (record === "diverged") return never();
    if (record?.outcome) return { value: unwrap(record.outcome), done: true };
    const { node_id, attempt: number } = attempt.assignment.place;
    return task.ask(await attempt.board(task), "lease", { node_id, attempt: number, key, entry }, PATIENTLY);
  }

  async #write(task: Task, { key, order }: Position, call: Extract<Call, { kind: "write" }>): Promise<void> {
    const { node_id, attempt } = this.#attempt.assignment.place;
    const { entry, change, basedOn } = call;
    const submit = async (hash: string) => {
      await task.ask(
        await this.#attempt.board(task),
        "write",
        { node_id, attempt, key, order, entry, change, basedOn, hash },
        PATIENTLY,
      );
      return change.op === "update" ? change.value : null;
    };
    await this.#once(key, call, submit, false);
  }

  async #send(
    task: Task,
    { key, order }: Position,
    hash: string,
    given: MessageDraft,
  ): Promise<AgentMessage> {
    const { ctx, assignment } = this.#attempt;
    const { place, work, surroundings } = assignment;
    const { node_id, attempt } = place;
    const draft = await task.ask(surroundings.services.host, "readDraft", given, PATIENTLY);
    const id = callId(node_id, attempt, key);
    const { type, payload, target = BROADCAST, priority = "normal", correlation_id = id } = draft;
    const large = textOf(payload).length > INLINE_LENGTH;
    if (large)
      await this.#write(
        task,
        { key: `${key}/0`, order },
        { kind: "write", entry: id, change: { op: "set", value: payload } },
      );
    const body = large ? { payload: null, payload_ref: id } : { payload };
    const source = "role" in work ? work.role.name : work.name;
    const message = {
      id,
      type,
      source,
      target,
      node_id,
      ...body,
      priority,
      timestamp: ctx.now(),
      correlation_id,
    };
    await task.ask(surroundings.orchestrator, "send", { attempt, key, order, hash, message }, PATIENTLY);
    return message;
  }
}
