import { suggest } from "../plans/nearest.ts";
import { quote } from "../plans/wording.ts";
import { fieldOf, messageOf, TroupeError } from "../protocol/errors.ts";
import type { Outcome } from "../protocol/event.ts";
import type { Json } from "../protocol/json.ts";
import type { Listing } from "../protocol/tool.ts";
import type { Task } from "../runtime/actor.ts";
import { uncopied } from "../runtime/value.ts";
import { type Attempt, hashOf, never, unwrap } from "./attempt.ts";
import { type Catalog, lookUp } from "./brief.ts";
import type { Position } from "./call.ts";
import { PATIENTLY } from "./wiring.ts";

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
  /** The keys of `"once"` calls that are under way, and of those that were cut short. */
  readonly #running = new Set<string>();
  readonly #inDoubt = new Set<string>();

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  async call(task: Task, position: Position, name: string, args: Json): Promise<Json> {
    const attempt = this.#attempt;
    const { key } = position;
    const listing = listingOf(attempt.assignment.surroundings.catalog, name);
    const { effect } = listing;
    const hash = hashOf([name, args]);
    const record = attempt.recall(key, hash);
    if (record === "diverged") return never();
    if (record?.outcome) return unwrap(record.outcome);
    // The effect that counts is the stricter of today's and the one that it was begun with.
    const once = effect === "once" || record?.use?.effect === "once";
    if (record && once && record.approved === undefined) return this.#doubt(key);

    let outcome: Outcome | undefined;
    if (record?.approved === false) {
      outcome = {
        error: {
          code: "rejected",
          message: `The call to ${quote(name)} was in doubt, and running it again was rejected.`,
        },
      };
    } else {
      const use = { type: "tool:use", payload: { key, hash, tool: name, effect, args } } as const;
      attempt.remember(key, hash);
      if (once) this.#running.add(key);
      try {
        if (effect === "pure") attempt.record(use);
        else await attempt.commit(task, use);
        outcome = await this.#run(task, position, listing, args);
      } catch (error) {
        this.#leave(key);
        throw error;
      }
    }
    if (!outcome) return this.#doubt(key);
    attempt.remember(key, hash, outcome);
    attempt.record(
      { type: "tool:result", payload: { key, tool: name, clock_ms: attempt.clock.usedMs, ...outcome } },
      effect !== "pure",
    );
    this.#leave(key);
    return unwrap(outcome);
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
        // The user's code must get its own copy, which crossing a thread makes anyway.
        return await task.ask(
          toolbox,
          "run",
          toolbox.thread === ctx.self.thread ? job : uncopied(job),
          PATIENTLY,
        );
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

  #doubt(key: string): Promise<never> {
    this.#inDoubt.add(key);
    this.#leave(key);
    return never();
  }

  /** Pauses once that would put no other call in doubt, bar those that wait for a doubtful one. */
  #leave(key: string): void {
    this.#running.delete(key);
    if (this.#inDoubt.size === 0) return;
    const keys = [...this.#inDoubt];
    const waits = (running: string) => keys.some((doubtful) => doubtful.startsWith(`${running}/`));
    if ([...this.#running].every(waits)) this.#attempt.end({ inDoubt: keys });
  }
}
