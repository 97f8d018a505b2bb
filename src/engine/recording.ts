import { isDeepStrictEqual } from "node:util";
import { toolApproval, toolRejection } from "../actors/approvals.ts";
import { never, unwrap } from "../actors/attempt.ts";
import { type Catalog, lookUp } from "../actors/brief.ts";
import { type Call, hashOfCall, NOW, type Position, waking } from "../actors/call.ts";
import { redactCall, redactOutcome } from "../actors/secrets.ts";
import type { Stage } from "../actors/step.ts";
import { listingOf } from "../actors/tool-calls.ts";
import { runFunction } from "../actors/toolbox.ts";
import { toJson } from "../plans/json-value.ts";
import { Ledger, SEES_ALL } from "../plans/ledger.ts";
import { type Redact, redactor } from "../plans/redact.ts";
import type { CallRecord } from "../plans/node-state.ts";
import type { RunState } from "../plans/state.ts";
import type { Entry } from "../protocol/event.ts";
import type { AgentMessage } from "../protocol/message.ts";
import type { ChatMessage, Completion } from "../protocol/model.ts";
import type { Decision, Divergence } from "../protocol/result.ts";
import type { Place, Text } from "../protocol/step.ts";
import type { Pattern } from "../protocol/tool.ts";
import type { System } from "../runtime/system.ts";

/** If the call that ended next has not been made after this long, a later one gets its answer first. */
const PATIENCE_MS = 50;
/** Code that makes no call and does not end for this long is waiting for something that the journal never saw end. */
const STUCK_MS = 10_000;

export interface Stagehands {
  readonly state: RunState;
  readonly system: System;
  readonly catalog: Catalog;
  pattern(name: string): Pattern | undefined;
}

type Parting = Omit<Divergence, "node_id" | "attempt">;

/** Answers one attempt's calls from the journal, in the order that they ended, so that a race has the same winner. */
export class Recording {
  calls = 0;
  tokens = 0;
  readonly #hands: Stagehands;
  readonly #records: ReadonlyMap<string, CallRecord>;
  readonly #events: readonly Entry[];
  readonly #redact: Redact;
  /** The keys of the calls that have yet to be answered, the first to end last. */
  readonly #due: string[];
  readonly #waiting = new Map<string, () => void>();
  readonly #abort = new AbortController();
  #part: (parting: Parting) => void = () => {};
  readonly #parted = new Promise<Parting>((resolve) => (this.#part = resolve));
  #idleMs = 0;

  constructor(
    hands: Stagehands,
    records: ReadonlyMap<string, CallRecord> = new Map(),
    events: readonly Entry[],
  ) {
    this.#hands = hands;
    this.#records = records;
    this.#events = events;
    this.#redact = redactor(hands.catalog.redactions);
    const ended = [...records].filter(([key, { outcome }]) => outcome && this.#isMadeAgain(key));
    this.#due = ended.sort(([, a], [, b]) => b.endSeq - a.endSeq).map(([key]) => key);
  }

  stage(place: Place): Stage {
    const stage: Stage = {
      place,
      task: this.#abort,
      perform: (position, call) => this.#perform(stage, position, redactCall(call, this.#redact)),
    };
    return stage;
  }

  /** Gives what the work gives, or the first place where it leaves the journal. */
  async play<Result>(work: Promise<Result>): Promise<Result | Parting> {
    void this.#nudge().catch(() => {});
    try {
      return await Promise.race([this.#parted, work]);
    } finally {
      this.#abort.abort();
    }
  }

  /** The first recorded call that today's code never made. */
  unmade(): Parting | undefined {
    const key = this.#due.findLast((due) => !this.#waiting.has(due));
    return key === undefined
      ? undefined
      : { key, reason: "A recorded call is no longer made.", recorded: this.#asked(key), today: null };
  }

  async withBodies(messages: readonly AgentMessage[]): Promise<readonly AgentMessage[]> {
    const { state } = this.#hands;
    const bodyOf = (ref: string) =>
      state.graph.index.has(ref)
        ? state.node(ref).output
        : new Ledger(state.graph, state.writes).read(ref, SEES_ALL);
    return messages.map((message) =>
      message.payload_ref === undefined
        ? message
        : { ...message, payload: bodyOf(message.payload_ref) ?? null },
    );
  }

  async #perform(stage: Stage, position: Position, call: Call): Promise<unknown> {
    const { key } = position;
    const { catalog } = this.#hands;
    const record = this.#records.get(key);
    // A call to a tool that does not exist throws with no record. One that has gone since is still answered.
    const listing =
      call.kind === "tool" && (record ? lookUp(catalog.tools, call.name) : listingOf(catalog, call.name));
    if (call.kind === "tool" && listing && listing.approval) {
      const question = toolApproval(key, call.name, call.args);
      const decision = (await this.#perform(
        stage,
        { ...position, key: question.key },
        question.call,
      )) as Decision;
      if (!decision.approved) throw toolRejection(call.name, decision);
    }
    if (record?.hash !== hashOfCall(call)) return this.#diverge(key, call, record !== undefined);
    // It was still under way when the attempt ended.
    if (!record.outcome) return never();

    const pattern = call.kind === "tool" ? this.#hands.pattern(call.name) : undefined;
    const again =
      pattern && call.kind === "tool" ? await runFunction(pattern, call.args, stage, position) : undefined;
    await this.#turnOf(key);
    this.calls++;
    const output = toJson(
      unwrap(again ? redactOutcome(again, this.#redact) : record.outcome),
      "A recorded result",
      Infinity,
    );
    if (call.kind === "sleep") {
      if (!this.#records.has(waking(key))) return never();
      await this.#perform(stage, { ...position, key: waking(key) }, NOW);
      return undefined;
    }
    if (call.kind === "lease") return { value: output, done: true };
    if (call.kind === "inbox") return this.withBodies(output as unknown as AgentMessage[]);
    const usage = call.kind === "model" ? (output as unknown as Completion).usage : null;
    if (usage) this.tokens += usage.input_tokens + usage.output_tokens;
    return output;
  }

  /** Patterns run again. A tool gives its recorded result, so the calls within it are not made. */
  #isMadeAgain(key: string): boolean {
    for (let end = key.lastIndexOf("/"); end > 0; end = key.lastIndexOf("/", end - 1)) {
      const around = this.#records.get(key.slice(0, end));
      const isPartOfIt = /^\/(approval|waking)$/.test(key.slice(end));
      if (around && !isPartOfIt && !(around.use && around.outcome && this.#hands.pattern(around.use.tool)))
        return false;
    }
    return true;
  }

  #turnOf(key: string): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.set(key, resolve);
      this.#release(this.#due.length - 1);
    });
  }

  #release(at: number): void {
    const answer = this.#waiting.get(this.#due[at] ?? "");
    if (!answer) return;
    this.#waiting.delete(this.#due.splice(at, 1)[0] as string);
    this.#idleMs = 0;
    answer();
    // What that answer sets off must come before the next answer.
    if (this.#waiting.size > 0)
      this.#hands.system.sleep(0).then(
        () => this.#release(this.#due.length - 1),
        () => {},
      );
  }

  async #nudge(): Promise<void> {
    while (!this.#abort.signal.aborted) {
      if (this.#idleMs > 0) this.#release(this.#due.findLastIndex((key) => this.#waiting.has(key)));
      this.#idleMs += PATIENCE_MS;
      if (this.#idleMs > STUCK_MS)
        this.#part(
          this.unmade() ?? { key: null, reason: "The node no longer ends.", recorded: null, today: null },
        );
      await this.#hands.system.sleep(PATIENCE_MS);
    }
  }

  #diverge(key: string, call: Call, wasMade: boolean): Promise<never> {
    const [before, now] = [this.#promptAt(key), call.kind === "model" ? call.request.messages : undefined];
    const plain = (message: ChatMessage<Text> | undefined) =>
      toJson(message && { ...message, content: [message.content].flat().join("") }, "A message", Infinity);
    const at =
      before && now
        ? [...before, undefined].findIndex(
            (message, index) => !isDeepStrictEqual(plain(message), plain(now[index])),
          )
        : -1;
    if (at >= 0)
      this.#part({
        key,
        reason: `Message ${at + 1} of a prompt has changed.`,
        recorded: plain(before?.[at]),
        today: plain(now?.[at]),
      });
    else
      this.#part({
        key,
        reason: wasMade ? "A call has changed." : "A call is made that was not before.",
        recorded: this.#asked(key),
        today: toJson(call, "A call", Infinity),
      });
    return never();
  }

  #asked(key: string) {
    const first = this.#events.find(({ payload }) => "key" in payload && payload.key === key);
    return toJson(first && { type: first.type, ...first.payload }, "A recorded call", Infinity);
  }

  #promptAt(key: string | undefined): readonly ChatMessage<Text>[] | undefined {
    const event = this.#events.find((entry) => entry.type === "llm:request" && entry.payload.key === key);
    if (event?.type !== "llm:request") return undefined;
    const { continues, kept, messages } = event.payload;
    return [...(this.#promptAt(continues) ?? []).slice(0, kept), ...messages];
  }
}
