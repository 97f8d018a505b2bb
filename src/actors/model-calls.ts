import { isDeepStrictEqual } from "node:util";
import { suggest } from "../plans/nearest.ts";
import { backoffMs } from "../plans/recovery.ts";
import { quote } from "../plans/wording.ts";
import { billFor, outputCap } from "../models/billing.ts";
import { fieldOf, fromFailure, toFailure, TroupeError } from "../protocol/errors.ts";
import type { Payloads } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { Completion, Model, ModelAdapter, ModelRequest, TokenUsage } from "../protocol/model.ts";
import type { ModelCall } from "../protocol/step.ts";
import type { Task } from "../runtime/actor.ts";
import { Memo } from "../plans/memo.ts";
import { type Attempt, hashOf, never, unwrap } from "./attempt.ts";
import { lookUp } from "./brief.ts";
import { listingOf } from "./tool-calls.ts";
import { deltaSink, PATIENTLY } from "./wiring.ts";

/** A call that fails in a way that may pass is tried this often in all. */
const MOST_TRIES = 5;

const adapters = new Memo<Promise<ModelAdapter>>();

/** Makes an agent's model calls: a permit, a durable request, the call, and retries where they can help. */
export class ModelCalls {
  readonly #attempt: Attempt;
  #generated = 0;
  #tickets = 0;
  /** The latest prompt in the journal. The next usually continues it, and is stored as what it adds. */
  #last: { key: string; messages: ModelCall["messages"] } | undefined;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
    for (const { generated = 0 } of attempt.assignment.calls?.values() ?? []) this.#generated += generated;
  }

  async call(task: Task, key: string, { injections = [], ...call }: ModelCall): Promise<Completion> {
    const attempt = this.#attempt;
    const { model: name = "general", ...asked } = call;
    // The model is left out, so that a run can be resumed on another.
    const hash = hashOf(asked);
    const record = attempt.recall(key, hash);
    if (record === "diverged") return never();
    if (record?.outcome) {
      const completion = unwrap(record.outcome) as unknown as Completion;
      this.#last = { key, messages: [...call.messages] };
      return completion;
    }

    const model = this.#modelNamed(name);
    const request = this.#requestFor(call, model);
    if (!record) for (const payload of injections) attempt.record({ type: "context:injection", payload });
    const intent = {
      key,
      hash,
      model: model.id,
      ...this.#journalForm(key, call),
      max_tokens: request.max_tokens,
    };
    attempt.remember(key, hash);
    for (let tries = 1; ; tries++) {
      const result = await this.#withPermit(task, model, async () => {
        await attempt.commit(task, { type: "llm:request", payload: intent });
        return this.#complete(task, name, model, request).catch((error: unknown) => ({ error }));
      });
      task.signal.throwIfAborted();
      if (!("error" in result)) return this.#accept(intent, model, request, result);
      await task.sleep(this.#refuse(intent, model, result.error, tries));
    }
  }

  #accept(
    { key, hash }: Payloads["llm:request"],
    model: Model,
    request: ModelRequest,
    answer: Completion,
  ): Completion {
    const attempt = this.#attempt;
    const bill = billFor(model, answer.usage ?? { request, answer });
    const { content, reasoning, tool_calls, finish_reason } = answer;
    const completion = { content, reasoning, tool_calls, finish_reason, usage: bill.usage };
    this.#generated += bill.usage.output_tokens;
    attempt.remember(key, hash, { output: completion as unknown as Json });
    attempt.record(
      {
        type: "llm:completion",
        payload: { key, model: model.id, clock_ms: attempt.clock.usedMs, ...completion, ...bill },
      },
      true,
    );
    return completion;
  }

  /** Journals a failed try. Gives the wait before the next, or throws if there is to be none. */
  #refuse({ key, hash }: Payloads["llm:request"], model: Model, thrown: unknown, tries: number): number {
    const attempt = this.#attempt;
    const error = toFailure(thrown, "model_error");
    const usage = fieldOf(thrown, "usage") as TokenUsage | undefined;
    const wait = Math.max(
      backoffMs(tries, attempt.ctx.random()),
      Number(fieldOf(thrown, "retry_after_ms")) || 0,
    );
    const retry_ms = fieldOf(thrown, "retryable") === true && tries < MOST_TRIES ? wait : undefined;
    const bill = usage && billFor(model, usage);
    attempt.record(
      {
        type: "llm:error",
        payload: { key, model: model.id, clock_ms: attempt.clock.usedMs, error, retry_ms, ...bill },
      },
      true,
    );
    if (retry_ms !== undefined) return retry_ms;
    attempt.remember(key, hash, { error });
    throw fromFailure(error);
  }

  #modelNamed(name: string): Model {
    const { models } = this.#attempt.assignment.surroundings.catalog;
    const model = lookUp(models, name);
    if (!model)
      throw new TroupeError(
        "unknown_model",
        `There is no model named ${quote(name)}. ${suggest(name, Object.keys(models))}`,
      );
    if (model.missing_key)
      throw new TroupeError("missing_key", `The model ${quote(name)} needs a key. Set ${model.missing_key}.`);
    return model;
  }

  #requestFor(
    { messages, tools = [], temperature, max_tokens, output_schema }: ModelCall,
    model: Model,
  ): ModelRequest {
    const { node, place, work, surroundings } = this.#attempt.assignment;
    const left = node.token_budget === undefined ? undefined : node.token_budget - this.#generated;
    if (left !== undefined && left <= 0)
      throw new TroupeError("token_budget", `The node has used its token_budget of ${node.token_budget}.`);
    return {
      model: model.id,
      messages: messages.map((message) => ({ ...message, content: [message.content].flat().join("") })),
      tools: tools.map((tool) => {
        const { name, description, parameters } = listingOf(surroundings.catalog, tool);
        return { name, description, parameters };
      }),
      temperature,
      max_tokens: outputCap(model, left, max_tokens),
      output_schema,
      caller: {
        run_id: place.run_id,
        node_id: place.node_id,
        role: "role" in work ? work.role.name : work.name,
        attempt: place.attempt,
      },
    };
  }

  #journalForm(key: string, { messages, tools = [], temperature }: ModelCall) {
    const last = this.#last?.key === key ? undefined : this.#last;
    this.#last = { key, messages: [...messages] };
    const parting = messages.findIndex((message, at) => !isDeepStrictEqual(message, last?.messages[at]));
    const kept = parting < 0 ? messages.length : parting;
    return {
      continues: kept > 0 ? last?.key : undefined,
      kept,
      messages: messages.slice(kept),
      tools,
      temperature,
    };
  }

  async #withPermit<Result>(task: Task, model: Model, work: () => Promise<Result>): Promise<Result> {
    const { ctx, clock, assignment } = this.#attempt;
    const { gateway } = assignment.surroundings.services;
    const id = `${ctx.self.id}/${this.#tickets++}`;
    const lane = `${model.endpoint?.base_url} ${model.id}`;
    const ticket = {
      id,
      lane,
      limit: model.max_in_flight,
      priority: assignment.node.priority ?? "normal",
      holder: ctx.self,
    };
    try {
      await clock.while("waiting", () => task.ask(gateway, "acquire", ticket, PATIENTLY));
      return await clock.while("holding", work);
    } finally {
      ctx.tell(gateway, "release", id);
    }
  }

  async #complete(
    task: Task,
    name: string,
    { id, endpoint }: Model,
    request: ModelRequest,
  ): Promise<Completion> {
    const { ctx, assignment } = this.#attempt;
    const { services, streams } = assignment.surroundings;
    if (!endpoint) return task.ask(services.host, "complete", { model: name, request, streams }, PATIENTLY);
    // The SDK is slow to load, and a plan of tools never needs it.
    const adapter = await adapters.get(JSON.stringify([id, endpoint]), async () =>
      (await import("../models/openai.ts")).openAiAdapter(id, endpoint),
    );
    const onDelta = streams ? deltaSink(ctx, request) : undefined;
    return adapter.complete(request, { signal: task.signal, sleep: (ms) => task.sleep(ms), onDelta });
  }
}
