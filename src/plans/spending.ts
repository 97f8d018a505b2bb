import type { Budget, Cap, Reservation } from "../protocol/budget.ts";
import type { Prices } from "../protocol/model.ts";

/** With a budget and no other limit on its answer, a call still needs a worst case. */
const USUAL_OUTPUT = 8192;
/** Paying for a prompt to get less than this would only waste what is left. */
const LEAST_OUTPUT = 64;
const BYTES_PER_TOKEN = 3;
/** Money is counted in whole billionths of a dollar, so that a sum is the same in any order. */
const NANO = 1e9;

class Account {
  cap: Cap | undefined;
  /** Spent and reserved together. */
  tokens = 0;
  nanos = 0;
  open = 0;

  add({ input_tokens, output_tokens, cost_usd }: Reservation, sign: 1 | -1): void {
    this.tokens += sign * (input_tokens + output_tokens);
    this.nanos += sign * Math.round((cost_usd ?? 0) * NANO);
  }

  /** The longest answer that it could pay for after such a prompt. */
  room(input: number, prices: Prices | undefined): number {
    const { tokens = Infinity, usd } = this.cap ?? {};
    const byTokens = tokens - this.tokens - input;
    if (usd === undefined || !prices) return byTokens;
    const left = Math.floor(usd * NANO) - this.nanos - Math.ceil(input * prices.input * 1000) - 1;
    if (left < 0) return -1;
    return prices.output > 0 ? Math.min(byTokens, Math.floor(left / (prices.output * 1000))) : byTokens;
  }
}

/** A model call, as far as its cost goes. */
export interface Want {
  /** No fewer than the prompt's tokens, whatever the tokenizer. */
  readonly inputBound: number;
  readonly maxTokens: number | undefined;
  readonly prices: Prices | undefined;
}

export type Ruling =
  | {
      readonly kind: "go";
      readonly reservation: Reservation;
      readonly maxTokens: number | undefined;
      readonly lowered: boolean;
    }
  /** It may fit once an open call has settled: one of its own node's, or any of the run's. */
  | { readonly kind: "wait"; readonly on: "node" | "run" }
  | { readonly kind: "exhausted" | "unpriced" };

/** What a run and its nodes have spent and reserved, and what their caps still allow. */
export class Spending {
  readonly usage = {
    calls: 0,
    input_tokens: 0,
    output_tokens: 0,
    cost_usd: 0,
    unpriced_calls: 0,
    estimated_calls: 0,
  };
  readonly #run = new Account();
  #nodes: Map<string, Account> | undefined;
  /** By node, then by call. */
  #open: Map<string, Map<string, Reservation>> | undefined;
  readonly #plannedCap: (nodeId: string) => Cap | undefined;
  #budget: Budget = {};

  constructor(plannedCap: (nodeId: string) => Cap | undefined) {
    this.#plannedCap = plannedCap;
  }

  get budget(): Budget {
    return this.#budget;
  }

  /** What `budget` names replaces what stood. The rest stands. */
  setBudget(budget: Budget): void {
    this.#budget = mergeBudgets(this.#budget, budget);
    this.#run.cap = this.#budget;
    for (const [id, account] of this.#nodes ?? []) account.cap = this.#capOf(id);
  }

  rule(nodeId: string, { inputBound, maxTokens, prices }: Want): Ruling {
    const node = this.#account(nodeId);
    const capped = [this.#run, node].filter(({ cap }) => cap?.tokens !== undefined || cap?.usd !== undefined);
    const reserve = (input_tokens: number, output_tokens: number): Reservation => {
      const cost_usd = prices
        ? Math.ceil((input_tokens * prices.input + output_tokens * prices.output) * 1000) / NANO
        : null;
      return { input_tokens, output_tokens, cost_usd };
    };
    // With nothing to protect, a call that is lost counts for its likely prompt and not for its worst case.
    if (capped.length === 0)
      return {
        kind: "go",
        reservation: reserve(Math.ceil(inputBound / BYTES_PER_TOKEN), 0),
        maxTokens,
        lowered: false,
      };
    if (!prices && capped.some(({ cap }) => cap?.usd !== undefined)) return { kind: "unpriced" };

    const wanted = maxTokens ?? USUAL_OUTPUT;
    const short = capped.filter((account) => account.room(inputBound, prices) < wanted);
    const busy = short.findLast(({ open }) => open > 0);
    if (busy) return { kind: "wait", on: busy === node ? "node" : "run" };
    const output = Math.floor(Math.min(wanted, ...short.map((account) => account.room(inputBound, prices))));
    if (output < Math.min(wanted, LEAST_OUTPUT)) return { kind: "exhausted" };
    return {
      kind: "go",
      reservation: reserve(inputBound, output),
      maxTokens: output,
      lowered: output < wanted,
    };
  }

  reserve(nodeId: string, key: string, reservation: Reservation): void {
    this.settle(nodeId, key, "unknown");
    const open =
      (this.#open ??= new Map<string, Map<string, Reservation>>()).get(nodeId) ??
      new Map<string, Reservation>();
    this.#open.set(nodeId, open.set(key, reservation));
    for (const account of [this.#run, this.#account(nodeId)]) {
      account.add(reservation, 1);
      account.open++;
    }
  }

  /** Closes a call at its real cost. One that may have been billed and gave no usage keeps its reservation. */
  settle(
    nodeId: string,
    key: string,
    cost: (Reservation & { readonly estimated?: true }) | "free" | "unknown",
  ): void {
    const reservation = this.#open?.get(nodeId)?.get(key);
    if (!reservation) return;
    this.#open?.get(nodeId)?.delete(key);
    const guessed = cost === "unknown" || (cost !== "free" && cost.estimated === true);
    // Under a cap the reservation is the worst case, which a guess must not undercut.
    const keepsReservation = cost === "unknown" || (guessed && reservation.output_tokens > 0);
    const charge = cost === "free" ? undefined : keepsReservation ? reservation : cost;
    for (const account of [this.#run, this.#account(nodeId)]) {
      account.add(reservation, -1);
      account.open--;
      if (charge) account.add(charge, 1);
    }
    if (!charge) return;
    this.usage.input_tokens += charge.input_tokens;
    this.usage.output_tokens += charge.output_tokens;
    this.usage.cost_usd =
      (Math.round(this.usage.cost_usd * NANO) + Math.round((charge.cost_usd ?? 0) * NANO)) / NANO;
    if (charge.cost_usd === null) this.usage.unpriced_calls++;
    if (guessed) this.usage.estimated_calls++;
  }

  /** The open calls of a node, or of all nodes, will never report. */
  forfeit(nodeId?: string): void {
    if (!this.#open) return;
    for (const id of nodeId === undefined ? this.#open.keys() : [nodeId]) {
      for (const key of this.#open.get(id)?.keys() ?? []) this.settle(id, key, "unknown");
      this.#open.delete(id);
    }
  }

  #account(nodeId: string): Account {
    const known = this.#nodes?.get(nodeId);
    if (known) return known;
    const account = new Account();
    account.cap = this.#capOf(nodeId);
    (this.#nodes ??= new Map()).set(nodeId, account);
    return account;
  }

  #capOf(nodeId: string): Cap {
    return { ...this.#plannedCap(nodeId), ...this.#budget.nodes?.[nodeId] };
  }
}

export function mergeBudgets(old: Budget, fresh: Budget): Budget {
  const nodes = Object.entries(fresh.nodes ?? {}).map(
    ([id, cap]) => [id, { ...old.nodes?.[id], ...cap }] as const,
  );
  return { ...old, ...fresh, nodes: { ...old.nodes, ...Object.fromEntries(nodes) } };
}
