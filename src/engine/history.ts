import type { JournalHandlers, Page } from "../actors/journal.ts";
import { PATIENTLY } from "../actors/wiring.ts";
import { resultOf } from "../plans/result.ts";
import { RunState } from "../plans/state.ts";
import { quote } from "../plans/wording.ts";
import { fieldOf, InputError, TroupeError } from "../protocol/errors.ts";
import type { Entry, RunEvent } from "../protocol/event.ts";
import { ORCHESTRATOR } from "../protocol/message.ts";
import type { RunResult, RunSummary } from "../protocol/result.ts";
import type { ActorRef } from "../runtime/actor.ts";
import type { System } from "../runtime/system.ts";
import { decodeAll, Decoder } from "../stores/codec.ts";
import type { Chunk } from "../protocol/store.ts";
import { wholeRun } from "./archive.ts";

export interface EventOptions {
  /** The first `seq` to give. By default 1. */
  readonly from?: number;
  /** Whether to wait for more until the run stops. By default true. */
  readonly follow?: boolean;
}

/** The host's line to the journal, for runs that are not being run. */
export class History {
  readonly #system: System;
  readonly #journal: ActorRef<JournalHandlers>;

  constructor(system: System, journal: ActorRef<JournalHandlers>) {
    this.#system = system;
    this.#journal = journal;
  }

  list(prefix: string, limit: number): Promise<RunSummary[]> {
    return persist(() => this.#system.ask(this.#journal, "list", { prefix, limit }, PATIENTLY));
  }

  async state(runId: string): Promise<{ run: RunSummary; entries: Entry[]; state: RunState }> {
    const { run, chunks } = await this.#page(runId, 1, false);
    const entries = decodeAll(chunks);
    return { run, entries, state: RunState.of(entries) };
  }

  async chunks(runId: string): Promise<readonly Chunk[]> {
    return (await this.#page(runId, 1, false)).chunks;
  }

  async untilStopped(runId: string): Promise<void> {
    for (let seq = 1, status = "running"; status === "running";) {
      const { run, chunks } = await this.#page(runId, seq, seq > 1);
      for (const { count } of chunks) seq += count;
      status = run.status;
    }
  }

  /** Adds a whole run. */
  async store(runId: string, entries: readonly Entry[]): Promise<void> {
    if ((await this.list(runId, 1)).length > 0)
      throw new InputError(`run ${runId}`, ["it is in the store already. Delete it first to replace it."]);
    await persist(() => this.#system.ask(this.#journal, "append", wholeRun(runId, entries), PATIENTLY)).catch(
      (error: unknown) => {
        // The first try was committed just before the journal's thread died.
        if (fieldOf(error, "code") !== "run_taken") throw error;
      },
    );
  }

  async delete(runId: string): Promise<void> {
    await this.#page(runId, Number.MAX_SAFE_INTEGER, false);
    if ((await this.#remove([runId])).length === 0)
      throw new TroupeError("run_busy", `Run ${runId} is under way. Cancel it first.`);
  }

  async prune({ olderThanMs, keep }: { olderThanMs?: number; keep?: number }): Promise<string[]> {
    if (olderThanMs === undefined && keep === undefined)
      throw new InputError("prune", ['say what to keep, with "olderThanMs" or "keep".']);
    const before = olderThanMs === undefined ? undefined : this.#system.now() - olderThanMs;
    const stale = (await this.list("", Infinity))
      .filter(({ status }) => status !== "running" && status !== "paused")
      .slice(keep ?? 0)
      .filter(({ updated_at }) => before === undefined || updated_at <= before)
      .map(({ run_id }) => run_id);
    return this.#remove(stale, before);
  }

  requestCancel(runId: string): Promise<void> {
    return persist(() => this.#system.ask(this.#journal, "requestCancel", runId, PATIENTLY));
  }

  async result(runId: string): Promise<RunResult> {
    const { run, state } = await this.state(runId);
    return resultOf(runId, state, state.ended ?? run.status);
  }

  /** `check` throws if the run has lost its writer, as it then never writes its end. */
  async *events(
    runId: string,
    { from = 1, follow = true }: EventOptions,
    check: () => void,
  ): AsyncGenerator<RunEvent, void> {
    const decoder = new Decoder();
    let traceId = "";
    for (let seq = 1, more = true; more;) {
      const { run, chunks } = await this.#page(runId, seq, follow && seq > 1);
      for (const entry of chunks.flatMap((chunk) => decoder.decode(chunk))) {
        if (entry.type === "run:started") traceId = entry.payload.trace_id;
        if (seq >= from) yield toEvent(entry, seq, traceId);
        seq++;
      }
      more = follow && run.status === "running";
      if (more && chunks.length === 0) check();
    }
  }

  #remove(run_ids: readonly string[], cachedBefore?: number): Promise<string[]> {
    return persist(() => this.#system.ask(this.#journal, "remove", { run_ids, cachedBefore }, PATIENTLY));
  }

  async #page(run_id: string, seq: number, wait: boolean): Promise<Page> {
    const page = await persist(() =>
      this.#system.ask(this.#journal, "read", { run_id, seq, wait }, PATIENTLY),
    );
    if (!page) throw new TroupeError("unknown_run", `There is no run ${quote(run_id)} in the store.`);
    return page;
  }
}

/** A request that was lost with the journal's thread can simply be made again. */
async function persist<Result>(read: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await read();
    } catch (error) {
      if (fieldOf(error, "blame") === "other" || fieldOf(fieldOf(error, "cause"), "blame") === "other")
        continue;
      const code = fieldOf(error, "code");
      if (code === "actor_stopped" || code === "system_closed")
        throw new TroupeError("engine_closed", "The engine is closed.");
      throw error;
    }
  }
}

function toEvent(
  { type, payload, timestamp, parent, node_id, attempt }: Entry,
  seq: number,
  trace_id: string,
): RunEvent {
  const span = (of: number) => of.toString(16).padStart(16, "0");
  const agent_id = node_id !== null && attempt > 0 ? `${node_id}#${attempt}` : ORCHESTRATOR;
  const parent_span_id = parent > 0 ? span(parent) : null;
  return {
    seq,
    type,
    timestamp,
    trace_id,
    span_id: span(seq),
    parent_span_id,
    agent_id,
    node_id,
    payload,
  } as RunEvent;
}
