import { suggest } from "../plans/nearest.ts";
import { quote } from "../plans/wording.ts";
import { fieldOf, messageOf, toFailure, TroupeError } from "../protocol/errors.ts";
import type { Outcome } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { Listing } from "../protocol/tool.ts";
import type { Task } from "../runtime/actor.ts";
import { type Attempt, never, unwrap } from "./attempt.ts";
import { type Catalog, lookUp } from "./brief.ts";
import { hashOfCall, type Position } from "./call.ts";
import { PATIENTLY } from "./wiring.ts";
import { rejection, toolApproval, toolRejection } from "./approvals.ts";
import { redactOutcome } from "./secrets.ts";

/** A call is sent again after this many deaths of its thread that nobody could be blamed for, and no more. */
const MOST_UNEXPLAINED = 2;

export function listingOf({ tools }: Catalog, name: string): Listing {
  const listing = lookUp(tools, name);
  if (listing) return listing;
  throw new TroupeError(
    "unknown_tool",
    `There is no tool named ${quote(name)}. ${suggest(name, Object.keys(tools))}`,
  );
}

/** Makes an agent's tool calls: intent first, then the call, then its result. */
export class ToolCalls {
  readonly #attempt: Attempt;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  async call(task: Task, position: Position, name: string, args: Json): Promise<Json> {
    const attempt = this.#attempt;
    const { key } = position;
    const listing = listingOf(attempt.assignment.surroundings.catalog, name);
    const { effect } = listing;
    if (listing.approval) {
      const question = toolApproval(key, name, args);
      const decision = await attempt.approve(question.key, question.call);
      if (!decision.approved) throw toolRejection(name, decision);
    }
    const hash = hashOfCall({ kind: "tool", name, args });
    const record = attempt.recall(key, hash);
    if (record === "diverged") return never();
    if (record?.outcome) return unwrap(record.outcome);
    // The effect that counts is the stricter of today's and the one that it was begun with.
    const once = effect === "once" || record?.use?.effect === "once";
    if (record && once && !record.decision) return attempt.holds.hold(key, "person");

    attempt.holds.enter(key);
    try {
      let outcome: Outcome | undefined;
      if (record?.decision?.approved === false) {
        outcome = {
          error: toFailure(rejection(`Making the doubtful call to ${quote(name)} again`, record.decision)),
        };
      } else {
        const use = { type: "tool:use", payload: { key, hash, tool: name, effect, args } } as const;
        attempt.remember(key, hash);
        if (effect === "pure") attempt.record(use);
        else await attempt.commit(task, use);
        outcome = await this.#run(task, position, listing, args);
      }
      if (!outcome) return attempt.holds.hold(key, "person");
      outcome = redactOutcome(outcome, attempt.redact);
      attempt.remember(key, hash, outcome);
      attempt.record(
        { type: "tool:result", payload: { key, tool: name, clock_ms: attempt.clock.usedMs, ...outcome } },
        effect !== "pure",
      );
      return unwrap(outcome);
    } finally {
      attempt.holds.leave(key);
    }
  }

  /** Undefined when a `"once"` call was lost with its thread. */
  async #run(
    task: Task,
    position: Position,
    { name, module, effect }: Listing,
    args: Json,
  ): Promise<Outcome | undefined> {
    const { ctx, assignment } = this.#attempt;
    const { host, workshops } = assignment.surroundings.services;
    const job = { name, module, args, position, place: assignment.place, agent: ctx.self };
    for (let unexplained = 0; ;) {
      const toolbox = (module && workshops[Math.floor(ctx.random() * workshops.length)]) || host;
      try {
        return await task.ask(toolbox, "run", job, PATIENTLY);
      } catch (error) {
        if (fieldOf(error, "code") !== "thread_died") throw error;
        const blame = fieldOf(error, "blame");
        if (blame === "this" || (blame === "everyone" && ++unexplained > MOST_UNEXPLAINED)) {
          const verb = blame === "this" ? "brought its thread down" : "kept losing its thread";
          return {
            error: { code: "thread_died", message: `The tool ${quote(name)} ${verb}. ${messageOf(error)}` },
          };
        }
        if (effect === "once") return undefined;
      } finally {
        this.#attempt.releaseLeases(position.key);
      }
    }
  }
}
