import type { Failure } from "../../protocol/errors.ts";
import type { Report, Ticket } from "./ticket.ts";

const FAILURES_TO_OPEN = 3;
export const TIMEOUTS_TO_DIVERT = 2;
const OPEN_MS = 60_000;
/** A knock does no harm where nobody is listening, and calls with nowhere else to go should soon learn their fate. */
const DOWN_MS = 1000;

/** Keeps calls away from a model that keeps failing, except for one probe at a time. */
export class Breaker {
  /** Since the last answer. */
  failedProbes = 0;
  lastFailure: Failure | undefined;
  #failures = 0;
  #timeouts = 0;
  #down = false;
  #failedAt = 0;
  /** The id of the ticket that is out as the probe. */
  #probe: string | undefined;

  /** When a call with no fallback may go as the next probe. */
  get probeAt(): number {
    return this.#probe === undefined ? this.#failedAt + (this.#down ? DOWN_MS : OPEN_MS) : Infinity;
  }

  /** Whether a ticket may go. If a probe is due, the ticket becomes it. */
  lets({ id, hasFallback }: Ticket, now: number): boolean {
    const open = this.#failures >= FAILURES_TO_OPEN || (hasFallback && this.#timeouts >= TIMEOUTS_TO_DIVERT);
    if (!open || id === this.#probe) return true;
    if (now < this.probeAt || (hasFallback && now < this.#failedAt + OPEN_MS)) return false;
    this.#probe = id;
    return true;
  }

  /** A 429, or a call that was itself at fault, says nothing of the model's health. */
  hear(id: string, report: Report, now: number): void {
    const probed = id === this.#probe;
    if (probed) this.#probe = undefined;
    if (report.kind === "answered") {
      this.#failures = this.#timeouts = this.failedProbes = 0;
      this.#probe = undefined;
    } else if (report.kind === "failed" || report.kind === "timeout" || report.kind === "unreachable") {
      // Calls that were already out when it opened do not put off the probe.
      if (probed || this.#failures < FAILURES_TO_OPEN) this.#failedAt = now;
      if (probed) this.failedProbes++;
      this.#failures++;
      this.#timeouts = report.kind === "timeout" ? this.#timeouts + 1 : 0;
      this.#down = report.kind === "unreachable";
      this.lastFailure = report.error;
    }
  }
}
