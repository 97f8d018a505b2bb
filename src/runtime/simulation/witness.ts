import { inspect } from "node:util";
import { fieldOf, messageOf } from "../../protocol/errors.ts";
import type { ActorRef } from "../actor.ts";
import type { Cell } from "../cell.ts";
import type { Probe } from "../host.ts";
import { Life } from "../life.ts";
import type { Request } from "../requests.ts";
import type { DeadLetter } from "../topic.ts";
import type { Player } from "./cast.ts";
import type { World } from "./world.ts";

/** Why a run of a scenario counts as failed. */
export interface Finding {
  readonly code: "failed" | "deadlock" | "livelock" | "lost_message" | "nondeterminism";
  readonly message: string;
  readonly cause?: unknown;
}

interface Wait {
  readonly request: Request;
  readonly asker: Player;
  readonly to: ActorRef;
  readonly name: string;
}

const MOST_LISTED = 12;

/** Watches a simulated world for what its scenario would not notice, and puts what happens into words. */
export class Witness implements Probe {
  finding: Finding | undefined;
  /** Set once mail may be lost through no fault of the scenario's: by a fault, or by closing. */
  excusesLoss = false;
  readonly #world: World;
  readonly #waits = new Map<number, Wait>();
  /** Who sent each ask, kept past its timeout, since it may still be served. */
  readonly #askers = new Map<number, Player>();
  /** The waits as they stood when an ask timed out with no other way forward. */
  #standstill: string | undefined;

  constructor(world: World) {
    this.#world = world;
  }

  /** A reply is a move of its own, since other actors may run before the asker goes on. */
  asked(request: Request, id: number, to: ActorRef, name: string): Promise<unknown> {
    const { cast, agenda } = this.#world;
    const asker = cast.withId(id);
    this.#waits.set(request.id, { request, asker, to, name });
    this.#askers.set(request.id, asker);
    const delayed = new Promise((resolve, reject) => {
      const offer = (settle: (outcome: unknown) => void, failed: boolean) => (outcome: unknown) => {
        this.#waits.delete(request.id);
        // As in production, an asker that is over need not look at its promise.
        if (failed && fieldOf(outcome, "code") === "cancelled") delayed.catch(() => {});
        const said = (full: boolean) =>
          failed
            ? `${name} fails${full ? `: ${shown(messageOf(outcome))}` : ""}`
            : `${name} ${full && outcome !== undefined ? `gives ${shown(outcome)}` : "is done"}`;
        agenda.offer(asker.replies, {
          describe: (full) => `${asker.name} <- ${cast.nameOf(to)}: ${said(full)}`,
          make: () => settle(outcome),
        });
      };
      request.promise.then(offer(resolve, false), offer(reject, true));
    });
    return delayed;
  }

  describeTurn(cell: Cell, full: boolean): string | undefined {
    const { cast, kernels } = this.#world;
    const next = cell.upNext;
    if (!next) return undefined;
    const { subject, payload, origin } = next;
    const name = cast.nameOf(cell.spec.ref);
    if (origin instanceof Life || typeof subject !== "string")
      return `${name}: a timer, task, watch or topic calls back`;
    const sender =
      typeof origin === "number"
        ? cast.withId(Math.floor(origin / kernels.length))
        : this.#askers.get(origin.id);
    return `${sender?.name} -> ${name}: ${subject}${full && payload !== undefined ? ` ${shown(payload)}` : ""}`;
  }

  timingOut(): void {
    const waits = this.#open();
    const timeouts = waits.filter(({ request }) => request.timer && request.timer.index >= 0).length;
    const timers = this.#world.kernels.reduce((sum, kernel) => sum + kernel.timers.size, 0);
    const idle = timers === timeouts && this.#world.agenda.ready.length === 0;
    const cycle = findCycle(waits);
    if (cycle || idle) this.#standstill ??= this.#describe(cycle ?? waits);
  }

  dropped({ to, message }: DeadLetter): void {
    if (this.excusesLoss || this.#world.isSelfManaged(to.id)) return;
    this.finding ??= {
      code: "lost_message",
      message: `"${message}" was told to ${this.#world.cast.nameOf(to)}, which stopped before handling it. If that may happen, subscribe to deadLetters.`,
    };
  }

  /** A supervisor would hide these two kinds of failure by restarting the actor. */
  failed(actor: ActorRef, error: unknown): void {
    const isAssertion =
      /Assertion/.test(String(fieldOf(error, "name"))) || fieldOf(error, "matcherResult") !== undefined;
    const finding = this.explain(error);
    if (finding.code === "deadlock") this.finding ??= finding;
    else if (isAssertion)
      this.finding ??= { ...finding, message: `In ${this.#world.cast.nameOf(actor)}: ${finding.message}` };
  }

  explain(error: unknown): Finding {
    const stuck = fieldOf(error, "code") === "timeout" ? this.#standstill : undefined;
    return stuck
      ? { code: "deadlock", message: stuck, cause: error }
      : { code: "failed", message: messageOf(error), cause: error };
  }

  /** For a world in which nothing more can happen. */
  deadlock(): Finding {
    const waits = this.#open();
    return { code: "deadlock", message: this.#describe(findCycle(waits) ?? waits) };
  }

  #open(): Wait[] {
    return [...this.#waits.values()].filter(
      ({ request, asker }) => !request.settled && !asker.replies.closed,
    );
  }

  #describe(waits: readonly Wait[]): string {
    const { cast } = this.#world;
    const lines = waits.map(
      ({ asker, to, name }) => `${asker.name} waits for ${cast.nameOf(to)} to answer "${name}"`,
    );
    const askers = new Set(this.#open().map(({ asker }) => asker));
    const stuck = cast.all.filter(
      (player) => player.cell?.life?.busy && !player.turns.closed && !askers.has(player),
    );
    lines.push(
      ...stuck.map(({ name }) => `${name} is in a handler that waits for a promise that nothing settles`),
    );
    if (lines.length === 0) lines.push("the scenario waits for a promise that no actor or timer will settle");
    if (lines.length > MOST_LISTED)
      lines.splice(MOST_LISTED, Infinity, `and ${lines.length - MOST_LISTED} more`);
    return `Deadlock: ${lines.join("; ")}.`;
  }
}

/** A ring of unfinished handlers, each waiting for the next to get to its ask. */
function findCycle(waits: readonly Wait[]): Wait[] | undefined {
  const blocking = waits.filter(
    ({ request: { holder, holderTurn } }) => holder?.busy && holder.turn === holderTurn,
  );
  const byAsker = new Map(blocking.map((wait) => [wait.asker.cell?.id, wait]));
  const visited = new Set<Wait>();
  for (const start of blocking) {
    const path: Wait[] = [];
    let wait: Wait | undefined = start;
    for (; wait && !visited.has(wait); wait = byAsker.get(wait.to.id)) path.push((visited.add(wait), wait));
    if (wait && path.includes(wait)) return path.slice(path.indexOf(wait));
  }
  return undefined;
}

function shown(value: unknown): string {
  return inspect(value, {
    depth: 4,
    breakLength: Infinity,
    compact: true,
    maxStringLength: 200,
    maxArrayLength: 20,
  });
}
