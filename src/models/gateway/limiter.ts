import type { Failure } from "../../protocol/errors.ts";
import type { ProviderLimits } from "../../protocol/model.ts";
import { Allowance, type Draw } from "./allowance.ts";
import { Concurrency } from "./concurrency.ts";
import { Pause } from "./pause.ts";
import type { Report, Ticket } from "./ticket.ts";

interface Flight {
  readonly sentAt: number;
  readonly patienceMs: number;
  readonly tokens: Draw | undefined;
  begun: boolean;
}

/** Knows when a provider has room for another call. `waiting` is always the number of calls in line for it. */
export class Limiter {
  readonly #concurrency: Concurrency;
  readonly #requests: Allowance | undefined;
  readonly #tokens: Allowance | undefined;
  readonly #pause = new Pause();
  readonly #flights = new Map<string, Flight>();

  constructor({ max_in_flight, requests_per_minute, tokens_per_minute }: ProviderLimits) {
    this.#concurrency = new Concurrency(max_in_flight);
    if (requests_per_minute) this.#requests = new Allowance(requests_per_minute);
    if (tokens_per_minute) this.#tokens = new Allowance(tokens_per_minute);
  }

  get searching(): boolean {
    return this.#concurrency.searching;
  }

  hopeless(now: number): Failure | undefined {
    return this.#pause.hopeless(now);
  }

  /** No later than `now` if the ticket may go. Infinity if it must wait for a call to end. */
  readyAt({ tokens }: Ticket, now: number): number {
    if (this.#flights.size >= this.#concurrency.limit) return Infinity;
    return Math.max(
      this.#pause.until,
      this.#requests?.readyAt(1, now) ?? now,
      this.#tokens?.readyAt(tokens, now) ?? now,
    );
  }

  send({ id, tokens, patienceMs }: Ticket, now: number): void {
    this.#requests?.draw(1, now);
    this.#flights.set(id, { sentAt: now, patienceMs, tokens: this.#tokens?.draw(tokens, now), begun: false });
  }

  began(id: string, waiting: number, now: number): void {
    const flight = this.#flights.get(id);
    if (!flight || flight.begun) return;
    flight.begun = true;
    this.#concurrency.began(flight, this.#flights.size + waiting, now);
  }

  end(id: string, report: Report, moment: { waiting: number; now: number; random: () => number }): void {
    const flight = this.#flights.get(id);
    if (!flight) return;
    const { waiting, now, random } = moment;
    const { kind, usage } = report;
    if (kind === "answered") this.began(id, waiting, now);
    if (kind === "timeout") this.#concurrency.swamped(flight.sentAt, this.#flights.size + waiting, now);
    this.#flights.delete(id);
    if (usage && flight.tokens) this.#tokens?.settle(flight.tokens, usage.input_tokens + usage.output_tokens);
    if (kind === "answered") return this.#pause.answered();
    if (kind === "withdrawn" || kind === "rejected") return;
    if (kind === "limited") this.#concurrency.refused(this.#flights.size, now);
    if (kind === "limited" || report.retryAfterMs !== undefined) this.#pause.begin(report, now, random());
  }
}
