import { toJson } from "../plans/json-value.ts";
import { quote } from "../plans/wording.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import { LIMITS } from "../protocol/limits.ts";
import type { AgentMessage, MessageDraft } from "../protocol/message.ts";
import type { Completion } from "../protocol/model.ts";
import type { Board, ModelCall, Place, Step } from "../protocol/step.ts";
import { type Call, finite, type Perform, type Position, type Sequence } from "./call.ts";
import { boardOf } from "./step-board.ts";
import type { Decision } from "../protocol/result.ts";

/** What the scopes of one piece of work share, on whichever thread it runs. */
export interface Stage {
  readonly place: Place;
  readonly task: { readonly signal: AbortSignal };
  perform(position: Position, call: Call): Promise<unknown>;
}

/** One scope: it numbers its calls, and leaves the rest to the agent. */
export class ScopedStep implements Step {
  readonly run_id: string;
  readonly node_id: string;
  readonly attempt: number;
  readonly input: Json;
  readonly inputs: Readonly<Record<string, Json>>;
  readonly #stage: Stage;
  readonly #position: Position;
  #calls = 0;
  #moves = 0;
  #groups = 0;
  #scopeNames: Map<string, number> | undefined;
  #calling = false;
  #open: Set<Promise<unknown>> | undefined;

  /** Runs work in a new scope. A call that it forgot to await still ends, or fails it, before the scope does. */
  static async run<Value>(
    stage: Stage,
    position: Position,
    work: (step: ScopedStep) => Value | Promise<Value>,
  ): Promise<Value> {
    const step = new ScopedStep(stage, position);
    try {
      const value = await work(step);
      while (step.#open?.size) await Promise.all(step.#open);
      return value;
    } finally {
      // Cut short by a failure, the other scopes would leave behind whatever timing had let them do.
      while (step.#open?.size) await Promise.allSettled(step.#open);
    }
  }

  private constructor(stage: Stage, position: Position) {
    ({
      run_id: this.run_id,
      node_id: this.node_id,
      attempt: this.attempt,
      input: this.input,
      inputs: this.inputs,
    } = stage.place);
    this.#stage = stage;
    this.#position = position;
  }

  get key(): string {
    return `${this.run_id}/${this.node_id}/${this.attempt}/${this.#position.key}`;
  }

  get signal(): AbortSignal {
    return this.#stage.task.signal;
  }

  get board(): Board {
    return boardOf((work) => this.#sequence(work));
  }

  model(request: ModelCall): Promise<Completion> {
    return this.call(() => ({ kind: "model", request }));
  }

  tool<Output>(name: string, args: unknown = {}): Promise<Output> {
    return this.call(() => ({ kind: "tool", name, args: toJson(args, `The arguments of ${quote(name)}`) }));
  }

  approve(subject: unknown): Promise<Decision> {
    return this.call(() => ({
      kind: "approve",
      about: "question",
      subject: toJson(subject, "The question"),
    }));
  }

  send(draft: MessageDraft): Promise<AgentMessage> {
    return this.call(() => ({
      kind: "send",
      draft: toJson(draft, "The message") as unknown as MessageDraft,
    }));
  }

  inbox(): Promise<AgentMessage[]> {
    return this.call(() => ({ kind: "inbox" }));
  }

  sleep(ms: number): Promise<void> {
    return this.call(() => ({ kind: "sleep", ms: finite(ms, "The time to sleep") }));
  }

  now(): Promise<number> {
    return this.call(() => ({ kind: "now" }));
  }

  random(): Promise<number> {
    return this.call(() => ({ kind: "random" }));
  }

  scope<Value>(name: string, work: (step: Step) => Value | Promise<Value>): Promise<Value> {
    const uses = (this.#scopeNames ??= new Map<string, number>()).get(name) ?? 0;
    this.#scopeNames.set(name, uses + 1);
    const segment = `${name.replace(/[%/@]/g, encodeURIComponent)}@${uses}`;
    return this.#track(ScopedStep.run(this.#stage, this.#child(segment, this.#nextOrder()), work));
  }

  call<Result>(make: () => Call): Promise<Result> {
    return this.#sequence((perform) => perform(make()));
  }

  #sequence<Result>(work: Sequence<Result>): Promise<Result> {
    if (this.#calling) {
      throw new TroupeError(
        "overlapping_calls",
        "Two step calls overlap in one scope. Await each in turn, or give each its own step.scope(name, fn).",
      );
    }
    const order = this.#nextOrder();
    this.#calling = true;
    let position: Position | undefined;
    const perform: Perform = (call, same = false) => {
      if (!same || !position) position = this.#child(String(this.#calls++), order);
      return this.#stage.perform(position, call) as Promise<never>;
    };
    const run = async () => {
      try {
        return await work(perform);
      } finally {
        this.#calling = false;
      }
    };
    return this.#track(run());
  }

  #nextOrder(): Position["order"] {
    const { order } = this.#position;
    if (order.length >= 2 * LIMITS.nesting)
      throw new TroupeError(
        "too_large",
        `Scopes and tool calls are nested deeper than the limit of ${LIMITS.nesting}.`,
      );
    return [...order, this.#open?.size ? this.#groups : ++this.#groups, this.#moves++];
  }

  #child(segment: string, order: Position["order"]): Position {
    const { key } = this.#position;
    return { key: key === "" ? segment : `${key}/${segment}`, order };
  }

  #track<Result>(promise: Promise<Result>): Promise<Result> {
    const open = (this.#open ??= new Set()).add(promise);
    const forget = () => open.delete(promise);
    promise.then(forget, forget);
    return promise;
  }
}
