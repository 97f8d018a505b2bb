import { isDeepStrictEqual } from "node:util";
import { suggest } from "../plans/nearest.ts";
import { quote } from "../plans/wording.ts";
import { billFor, inputBound, outputCap, tokenBound } from "../models/billing.ts";
import { reportOf } from "../models/gateway/report.ts";
import type { Report, Ticket } from "../models/gateway/ticket.ts";
import { Tries } from "../models/gateway/tries.ts";
import { fieldOf, fromFailure, toFailure, TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import type { Completion, Model, ModelAdapter, ModelRequest, TokenUsage } from "../protocol/model.ts";
import type { Injection, ModelCall } from "../protocol/step.ts";
import type { Task } from "../runtime/actor.ts";
import { Memo } from "../plans/memo.ts";
import { type Attempt, never, unwrap } from "./attempt.ts";
import { lookUp } from "./brief.ts";
import { type ModelTry, tryModel } from "./model-try.ts";
import { listingOf } from "./tool-calls.ts";
import { PATIENTLY } from "./wiring.ts";
import { hashOfCall } from "./call.ts";
import { redactAnswer, redactFailure } from "./secrets.ts";
import type { Bid } from "./orchestrator.ts";
import type { Grant } from "./purse.ts";

/** A call as it is put to one model: the one that was asked for, or a fallback. */
interface Route {
  readonly name: string;
  readonly model: Model;
  readonly request: ModelRequest;
  readonly intent: Bid["request"];
  readonly prompt: ModelCall["messages"];
  readonly degraded: boolean;
  readonly hasFallback: boolean;
}

/** `lowered` says that the budget left the answer less room than was asked for. */
type Result = (Completion & { readonly lowered: boolean }) | { readonly error: unknown };

/** A try that was never made: the model's breaker is open, or the budget is spent. */
type Unsent = "diverted" | "over budget";

/** Failures that come before any request. */
const NEVER_SENT: readonly unknown[] = [
  "unknown_model",
  "unknown_tool",
  "missing_key",
  "unpriced_model",
  "token_budget",
];
const CUT_BY_BUDGET = { code: "over_budget", message: "The answer was cut off where the budget ended." };
const ABANDONED = { code: "cancelled", message: "Its caller has gone." };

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
    const hash = hashOfCall({ kind: "model", request: call });
    const record = attempt.recall(key, hash);
    if (record === "diverged") return never();
    if (record?.outcome) {
      const completion = unwrap(record.outcome) as unknown as Completion;
      this.#last = { key, messages: [...call.messages] };
      return completion;
    }

    try {
      return await this.#make(task, key, hash, call, record ? [] : injections);
    } catch (thrown) {
      if (!NEVER_SENT.includes(fieldOf(thrown, "code"))) throw thrown;
      // Its caller may catch this and go on, so code that runs again must meet it again.
      const error = toFailure(thrown);
      attempt.remember(key, hash, { error });
      attempt.record({ type: "step:result", payload: { key, hash, kind: "model", error } });
      throw thrown;
    }
  }

  async #make(
    task: Task,
    key: string,
    hash: string,
    call: ModelCall,
    injections: readonly Injection[],
  ): Promise<Completion> {
    const attempt = this.#attempt;
    const chain = this.#chainFrom(call.model ?? "general");
    const requests = chain.map(({ model }) => this.#requestFor(call, model));
    for (const payload of injections) attempt.record({ type: "context:injection", payload });
    const form = this.#journalForm(key, call);
    const prompt = [...call.messages];
    attempt.remember(key, hash);
    attempt.holds.enter(key);
    try {
      for (const [at, link] of chain.entries()) {
        const request = requests[at] as ModelRequest;
        const intent = { key, hash, model: link.model.id, ...form };
        const route = {
          ...link,
          request,
          intent,
          prompt,
          degraded: at > 0,
          hasFallback: at < chain.length - 1,
        };
        const completion = await this.#follow(task, route);
        if (completion === "over budget") return attempt.holds.hold(key, "budget");
        if (completion !== "diverted") return completion;
      }
    } finally {
      attempt.holds.leave(key);
    }
    throw new Error("A call was diverted from a model that has no fallback.");
  }

  /** Tries one model until it answers, fails for good or yields to its fallback. */
  async #follow(task: Task, route: Route): Promise<Completion | Unsent> {
    const { ctx } = this.#attempt;
    const tries = new Tries();
    while (!(route.hasFallback && tries.keepTimingOut)) {
      const result = await this.#withPermit(task, route);
      if (typeof result === "string") return result;
      if (!("error" in result)) {
        if (!result.lowered || result.finish_reason !== "length") return this.#accept(route, result);
        // It is paid for, but it is not the call's end: with a higher budget the call is made again.
        this.#refuse(route, { ...CUT_BY_BUDGET, usage: result.usage }, 0);
        return "over budget";
      }
      const retry = tries.after(reportOf(result.error), ctx.random());
      const error = this.#refuse(route, result.error, retry?.expectedMs);
      if (!retry) throw error;
      if (retry.sleepMs > 0) await task.sleep(retry.sleepMs);
    }
    return "diverted";
  }

  #accept({ model, request, intent: { key, hash }, degraded }: Route, answer: Completion): Completion {
    const attempt = this.#attempt;
    const bill = billFor(model, answer.usage ?? { request, answer });
    const { content, reasoning, tool_calls, finish_reason } = redactAnswer(answer, attempt.redact);
    const completion = { content, reasoning, tool_calls, finish_reason, usage: bill.usage };
    this.#generated += bill.usage.output_tokens;
    attempt.remember(key, hash, { output: completion as unknown as Json });
    attempt.record(
      {
        type: "llm:completion",
        payload: {
          key,
          model: model.id,
          clock_ms: attempt.clock.usedMs,
          ...completion,
          ...bill,
          ...(degraded && { degraded }),
        },
      },
      true,
    );
    return completion;
  }

  /** Journals a failed try. With no `retry_ms` it is the call's last. */
  #refuse(
    { model, intent: { key, hash } }: Route,
    thrown: unknown,
    retry_ms: number | undefined,
  ): TroupeError {
    const attempt = this.#attempt;
    const error = redactFailure(toFailure(thrown, "model_error"), attempt.redact);
    const usage = fieldOf(thrown, "usage") as TokenUsage | undefined;
    const bill = usage
      ? billFor(model, usage)
      : fieldOf(thrown, "billed") === false && { billed: false as const };
    attempt.record(
      {
        type: "llm:error",
        payload: { key, model: model.id, clock_ms: attempt.clock.usedMs, error, retry_ms, ...bill },
      },
      true,
    );
    if (retry_ms === undefined) attempt.remember(key, hash, { error });
    return fromFailure(error);
  }

  /** The model, then its fallback, then that one's, as far as they are new and have their keys. */
  #chainFrom(first: string): Pick<Route, "name" | "model">[] {
    const { models } = this.#attempt.assignment.surroundings.catalog;
    const chain = [{ name: first, model: this.#modelNamed(first) }];
    for (const {
      model: { fallback: name },
    } of chain) {
      if (name === undefined || chain.some((link) => link.name === name)) break;
      const model = lookUp(models, name);
      if (model && !model.missing_key) chain.push({ name, model });
    }
    return chain;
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

  /** Makes a try once the gateway and the budget let it go, and tells the gateway how it went. */
  async #withPermit(task: Task, route: Route): Promise<Result | Unsent> {
    const { ctx, clock, assignment } = this.#attempt;
    const { services, streams, catalog } = assignment.surroundings;
    const { gateway } = services;
    const ticket = this.#ticketFor(route);
    const { id } = ticket;
    let report: Report = { kind: "withdrawn" };
    try {
      const holder = ctx.self;
      const answer = await clock.while("waiting", () =>
        task.ask(gateway, "acquire", { ticket, holder }, PATIENTLY),
      );
      if (answer.kind === "diverted") return "diverted";
      const grant = await clock.while("waiting", () => this.#reserve(task, route));
      if (grant.kind !== "go") return "over budget";
      // A refusal is journaled like any other try, so that code that runs again meets it again.
      if (answer.kind === "refused") return { error: { ...answer.error, billed: false } };
      const listener = answer.wantsStart ? { gateway, id } : undefined;
      const request = { ...route.request, max_tokens: grant.maxTokens };
      const stream = streams ? { redactions: catalog.redactions } : undefined;
      const call = { request, timeouts: route.model.timeouts, stream, listener };
      const result = await clock.while("holding", () =>
        this.#complete(task, route, call).then(
          (completion) => ({ ...completion, lowered: grant.lowered }),
          (error: unknown) => ({ error }),
        ),
      );
      task.signal.throwIfAborted();
      report = "error" in result ? reportOf(result.error) : { kind: "answered", usage: result.usage };
      return result;
    } catch (error) {
      // The agent may outlive this call, and its reservation must not stay open.
      if (task.signal.aborted) this.#refuse(route, ABANDONED, 0);
      throw error;
    } finally {
      ctx.tell(gateway, "release", { id, report });
    }
  }

  async #reserve(task: Task, { name, model, request, intent, prompt }: Route): Promise<Grant> {
    const want = {
      inputBound: inputBound(request),
      maxTokens: request.max_tokens,
      prices: model.prices,
    };
    const grant = await this.#attempt.reserve(task, intent, want);
    if (grant.kind === "go") this.#last = { key: intent.key, messages: prompt };
    if (grant.kind !== "unpriced") return grant;
    throw new TroupeError(
      "unpriced_model",
      `There is a cap in dollars, but the model ${quote(name)} has no prices. Give it "prices", or cap tokens.`,
    );
  }

  #ticketFor({ model, request, hasFallback }: Route): Ticket {
    const { ctx, clock, assignment } = this.#attempt;
    const { provider, timeouts } = model;
    return {
      id: `${ctx.self.id}/${this.#tickets++}`,
      run_id: assignment.place.run_id,
      priority: assignment.node.priority ?? "normal",
      provider,
      model: model.id,
      tokens: provider.tokens_per_minute === undefined ? 0 : tokenBound(request),
      patienceMs: Math.min(timeouts.first_byte_sec * 1000, timeouts.total_sec * 1000, clock.limitMs),
      hasFallback,
    };
  }

  async #complete(task: Task, { name, model: { id, endpoint } }: Route, call: ModelTry): Promise<Completion> {
    const { ctx, assignment } = this.#attempt;
    if (!endpoint)
      return task.ask(assignment.surroundings.services.host, "complete", { ...call, model: name }, PATIENTLY);
    // The SDK is slow to load, and a plan of tools never needs it.
    const adapter = await adapters.get(JSON.stringify([id, endpoint]), async () =>
      (await import("../models/openai.ts")).openAiAdapter(id, endpoint),
    );
    return tryModel(ctx, task, adapter, call);
  }
}
