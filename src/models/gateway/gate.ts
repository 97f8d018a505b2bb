import type { Failure } from "../../protocol/errors.ts";
import type { ProviderLimits } from "../../protocol/model.ts";
import { Breaker } from "./breaker.ts";
import { FairQueue } from "./fair-queue.ts";
import { Limiter } from "./limiter.ts";
import type { Answer, Report, Ticket } from "./ticket.ts";

/** Once this many probes have failed in a row, each that fails takes with it the calls that waited for it. */
const MOST_PROBES = 3;

/** A model's breaker, and the tickets that wait for its probe, each with the count of failed probes when it came. */
interface Circuit {
  readonly breaker: Breaker;
  readonly held: Map<Ticket, number>;
}

export interface Surroundings {
  now(): number;
  random(): number;
  /** Called once for each ticket that is not withdrawn first. */
  answer(ticket: Ticket, answer: Answer): void;
}

/** The way to one provider: a breaker for each of its models, then one queue and one limiter for them all. */
export class Gate {
  readonly #world: Surroundings;
  readonly #limiter: Limiter;
  readonly #queue = new FairQueue();
  readonly #circuits = new Map<string, Circuit>();

  constructor(limits: ProviderLimits, world: Surroundings) {
    this.#limiter = new Limiter(limits);
    this.#world = world;
  }

  enter(ticket: Ticket): void {
    if (this.#passesBreaker(ticket, this.#world.now())) this.#queue.add(ticket);
  }

  began({ id }: Ticket): void {
    this.#limiter.began(id, this.#queue.size, this.#world.now());
  }

  /** Every ticket leaves, whatever its answer was and even if it had none. */
  leave(ticket: Ticket, report: Report): void {
    const now = this.#world.now();
    const { breaker, held } = this.#circuitOf(ticket);
    held.delete(ticket);
    this.#queue.remove(ticket);
    this.#limiter.end(ticket.id, report, {
      waiting: this.#queue.size,
      now,
      random: () => this.#world.random(),
    });
    breaker.hear(ticket.id, report, now);
  }

  /** Answers every ticket that can be answered now. Gives the time at which to do so again, if nothing happens first. */
  advance(): number {
    const now = this.#world.now();
    for (const circuit of this.#circuits.values()) this.#review(circuit, now);
    let next = this.#admit(now);
    for (const { breaker, held } of this.#circuits.values())
      if (held.size > 0) next = Math.min(next, breaker.probeAt);
    return next;
  }

  #admit(now: number): number {
    const hopeless = this.#limiter.hopeless(now);
    for (let ticket = this.#queue.peek(); ticket; ticket = this.#queue.peek()) {
      // Its breaker may have opened while it stood in line.
      if (!this.#passesBreaker(ticket, now)) {
        this.#queue.remove(ticket);
      } else if (hopeless) {
        this.#queue.remove(ticket);
        this.#world.answer(
          ticket,
          ticket.hasFallback ? { kind: "diverted" } : { kind: "refused", error: hopeless },
        );
      } else {
        const readyAt = this.#limiter.readyAt(ticket, now);
        if (readyAt > now) return readyAt;
        this.#queue.serve(ticket);
        this.#limiter.send(ticket, now);
        this.#world.answer(ticket, { kind: "granted", wantsStart: this.#limiter.searching });
      }
    }
    return Infinity;
  }

  /** A ticket that does not pass is diverted or held. */
  #passesBreaker(ticket: Ticket, now: number): boolean {
    const { breaker, held } = this.#circuitOf(ticket);
    if (breaker.lets(ticket, now)) return true;
    if (ticket.hasFallback) this.#world.answer(ticket, { kind: "diverted" });
    else held.set(ticket, breaker.failedProbes);
    return false;
  }

  /** Held tickets are in order of arrival, so once one must go on waiting, so must the rest. */
  #review({ breaker, held }: Circuit, now: number): void {
    for (const [ticket, probesBefore] of held) {
      if (breaker.lets(ticket, now)) this.#queue.add(ticket);
      else if (breaker.failedProbes < MOST_PROBES || breaker.failedProbes === probesBefore) return;
      else
        this.#world.answer(ticket, { kind: "refused", error: stillFailing(breaker.lastFailure as Failure) });
      held.delete(ticket);
    }
  }

  #circuitOf({ model }: Ticket): Circuit {
    if (!this.#circuits.has(model)) this.#circuits.set(model, { breaker: new Breaker(), held: new Map() });
    return this.#circuits.get(model) as Circuit;
  }
}

function stillFailing({ code, message }: Failure): Failure {
  return { code, message: `${message} The model keeps failing, so this try was not sent.` };
}
