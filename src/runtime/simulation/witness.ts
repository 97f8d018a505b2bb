import { fieldOf, messageOf } from "../../protocol/errors.ts";
import type { ActorRef } from "../actor.ts";
import type { Cell } from "../cell.ts";
import type { Probe } from "../host.ts";
import { Life } from "../life.ts";
import { HOST_CODE } from "../mailbox.ts";
import type { Request } from "../requests.ts";
import { DEFAULT_TIMEOUT_MS } from "../router.ts";
import type { DeadLetter } from "../topic.ts";
import type { Player } from "./cast.ts";
import type { Finding } from "./finding.ts";
import { show } from "./show.ts";
import { describeStall, type Stall, type Wait } from "./waits.ts";
import type { World } from "./world.ts";

/** Watches a simulated world for what its scenario would not notice, and puts what happens into words. */
export class Witness implements Probe {
  finding: Finding | undefined;
  /** Set once mail may be lost through no fault of the scenario's: by a fault, or by closing. */
  excusesLoss = false;
  readonly #world: World;
  readonly #waits = new Set<Wait>();
  /** Who sent each ask, kept past its timeout, since it may still be served. */
  readonly #askers = new Map<number, Player>();
  /** A mailbox forgets who used `send`, so senders are kept here by receiver and message. */
  readonly #senders = new Map<string, string>();
  /** The waits that timed out, by their errors' messages, which survive being copied from actor to actor. */
  readonly #expired = new Map<string, Wait>();

  constructor(world: World) {
    this.#world = world;
  }

  /** When the first of the open asks will time out. */
  get nextTimeout(): number {
    let soonest = Infinity;
    for (const wait of this.#waits) if (isOpen(wait)) soonest = Math.min(soonest, expiryOf(wait));
    return soonest;
  }

  spawned(actor: ActorRef): void {
    this.#world.cast.nameOf(actor);
  }

  /** A reply is a move of its own, since other actors may run before the asker goes on. */
  asked(request: Request, id: number, to: ActorRef, name: string): Promise<unknown> {
    const { cast, agenda } = this.#world;
    const asker = cast.withId(id);
    const wait: Wait = { request, asker, to, name };
    this.#waits.add(wait);
    if (request.kind === "ask") this.#askers.set(request.id, asker);
    else this.#noteSender(`${to.id} ${name}`, asker.name);
    const delayed = new Promise((resolve, reject) => {
      const offer = (settle: (outcome: unknown) => void, failed: boolean) => (outcome: unknown) => {
        this.#waits.delete(wait);
        const code = failed && fieldOf(outcome, "code");
        if (code === "timeout" && expiryOf(wait) <= this.#world.time)
          this.#expired.set(messageOf(outcome), wait);
        // As in production, an asker that is over need not look at its promise.
        if (code === "cancelled") delayed.catch(() => {});
        const said = (full: boolean) => {
          if (failed) return full ? `fails: ${messageOf(outcome).split("\n", 1)[0]}` : "fails";
          return full && outcome !== undefined ? `gives ${show(outcome, cast)}` : "is done";
        };
        agenda.offer(asker.replies, {
          describe: (full) => `${asker.name} <- ${cast.nameOf(to)}: ${name} ${said(full)}`,
          make: () => settle(outcome),
        });
      };
      request.promise.then(offer(resolve, false), offer(reject, true));
    });
    return delayed;
  }

  #noteSender(mail: string, sender: string): void {
    this.#senders.set(mail, (this.#senders.get(mail) ?? sender) === sender ? sender : "a sender");
  }

  describeTurn(cell: Cell, full: boolean): string | undefined {
    const { cast, kernels } = this.#world;
    const next = cell.upNext;
    if (!next) return undefined;
    const { subject, payload, origin } = next;
    const name = cast.nameOf(cell.spec.ref);
    if (origin instanceof Life || typeof subject !== "string")
      return `${name}: a timer, task, watch or topic calls back`;
    const sent = origin === HOST_CODE ? this.#senders.get(`${cell.id} ${subject}`) : undefined;
    const sender =
      typeof origin === "number"
        ? cast.withId(Math.floor(origin / kernels.length))
        : this.#askers.get(origin.id);
    const shown = full && payload !== undefined ? ` ${show(payload, cast)}` : "";
    return `${sent ?? sender?.name} -> ${name}: ${subject}${shown}`;
  }

  /** Notes how things stand before the clock moves, since the first timeout then unravels the waits. */
  timePassing(until: number, isIdle: boolean): void {
    if (this.nextTimeout > until) return;
    const waits = this.#open();
    const timeouts = waits.filter((wait) => expiryOf(wait) < Infinity).length;
    const timers = this.#world.kernels.reduce((sum, kernel) => sum + kernel.timers.size, 0);
    const stall = describeStall(waits, this.#world.cast, isIdle && timers === timeouts);
    for (const wait of waits) if (expiryOf(wait) <= until) wait.stall = stall;
  }

  dropped({ to, message }: DeadLetter): void {
    if (this.excusesLoss || this.#world.isSelfManaged(to.id)) return;
    this.finding ??= {
      code: "lost_message",
      message: `"${message}" was told to ${this.#world.cast.nameOf(to)}, which stopped before handling it. If that may happen, subscribe to deadLetters.`,
    };
  }

  /** A supervisor would hide a failed assertion or a deadlock by restarting the actor. */
  failed(actor: ActorRef, error: unknown): void {
    const finding = this.explain(error);
    if (isAssertion(error)) {
      this.finding ??= { ...finding, message: `In ${this.#world.cast.nameOf(actor)}: ${finding.message}` };
    } else if (finding.code === "deadlock") {
      // An actor that chose its own timeout expects silence now and then, and may mean to be restarted for it.
      const { stall, request } = this.#expired.get(messageOf(error)) as Wait;
      if (stall?.kind === "cycle" || request.limit?.timeoutMs === DEFAULT_TIMEOUT_MS)
        this.finding ??= finding;
    }
  }

  explain(cause: unknown): Finding {
    const message = messageOf(cause);
    const stall = this.#expired.get(message)?.stall;
    if (!stall) return { code: "failed", message, cause };
    return stall.kind === "slow"
      ? { code: "failed", message: `${message}\nAt that time: ${stall.waits}`, cause }
      : { ...deadlock(stall), cause };
  }

  /** For a world in which nothing more can happen. */
  deadlock(): Finding {
    return deadlock(describeStall(this.#open(), this.#world.cast, true));
  }

  /** For a run that has used up its steps. A bystander's timer can keep a deadlocked world busy for good. */
  endless(loop: string): Finding {
    const waits = this.#open();
    const stall = describeStall(waits, this.#world.cast, false);
    if (stall.kind === "cycle") return deadlock(stall);
    return { code: "livelock", message: waits.length > 0 ? `${loop}\nMeanwhile: ${stall.waits}` : loop };
  }

  #open(): Wait[] {
    return [...this.#waits].filter(isOpen);
  }
}

function isOpen({ request, asker }: Wait): boolean {
  return !request.settled && !asker.replies.closed;
}

function expiryOf({ request }: Wait): number {
  return request.timer?.at ?? Infinity;
}

function deadlock({ waits }: Stall): Finding {
  return { code: "deadlock", message: `Deadlock: ${waits}` };
}

/** Knows node:assert, chai, Jest, and the matchers that are added to vitest. */
function isAssertion(error: unknown): boolean {
  const kind = `${String(fieldOf(error, "name"))} ${error instanceof Error ? error.constructor.name : ""}`;
  return /Assertion|JestExtendError/.test(kind) || fieldOf(error, "matcherResult") !== undefined;
}
