import type { RunState } from "../plans/state.ts";
import type { Entry, Happening } from "../protocol/event.ts";
import type { Append, Chunk } from "../protocol/store.ts";
import type { ActorRef, Cancel, Context } from "../runtime/actor.ts";
import { uncopied } from "../runtime/value.ts";
import { Encoder } from "../stores/codec.ts";
import type { JournalHandlers } from "./journal.ts";
import { PATIENTLY } from "./wiring.ts";

/** How long events that nothing waits for may stay in memory, to share a commit with later ones. */
const LINGER_MS = 50;

export interface Tenure {
  readonly run_id: string;
  readonly epoch: number;
  /** What the store holds already. */
  readonly chunks: readonly Chunk[];
}

/** The one writer of a run: folds each event into the state, and sends it on to the journal. */
export class RunLog {
  readonly state: RunState;
  readonly #ctx: Context<{ flush(): void }>;
  readonly #journal: ActorRef<JournalHandlers>;
  readonly #runId: string;
  readonly #epoch: number;
  readonly #encoder: Encoder;
  #unsent: Entry[];
  #callbacks: (() => void)[] = [];
  #linger: Cancel | undefined;
  #flushDue = false;

  /** `unsent` are the events in `state` that the store lacks. */
  constructor(
    ctx: Context<{ flush(): void }>,
    journal: ActorRef<JournalHandlers>,
    tenure: Tenure,
    state: RunState,
    unsent: Entry[],
  ) {
    this.#ctx = ctx;
    this.#journal = journal;
    this.#runId = tenure.run_id;
    this.#epoch = tenure.epoch;
    this.#encoder = new Encoder(tenure.chunks);
    this.state = state;
    this.#unsent = unsent;
  }

  add({ type, payload }: Happening, parent: number, node_id: string | null = null, attempt = 0): void {
    const entry = { type, payload, timestamp: this.#ctx.now(), parent, node_id, attempt } as Entry;
    this.state.apply(entry);
    this.#unsent.push(entry);
    this.#linger ??= this.#ctx.after(LINGER_MS, () => this.flush());
  }

  /** Commits everything so far, along with whatever the mail already queued adds. */
  commit(then?: () => void): void {
    if (then) this.#callbacks.push(then);
    if (this.#flushDue) return;
    this.#flushDue = true;
    this.#ctx.tell(this.#ctx.self, "flush");
  }

  /** A failed append fails the orchestrator: what it believes is no longer what the store holds. */
  flush(): void {
    const { state } = this;
    const [entries, callbacks] = [this.#unsent, this.#callbacks];
    this.#linger?.();
    this.#linger = undefined;
    this.#flushDue = false;
    if (entries.length === 0 && callbacks.length === 0) return;
    this.#unsent = [];
    this.#callbacks = [];

    const chunk = this.#encoder.encode(state.seq + 1 - entries.length, entries);
    const { task_id, root_task } = state.start.plan;
    const append: Omit<Append, "owner"> = {
      run_id: this.#runId,
      epoch: this.#epoch,
      chunk,
      status: state.ended ?? "running",
      timestamp: this.#ctx.now(),
      heading:
        chunk.seq === 1 ? { task_id, root_task, started_at: (entries[0] as Entry).timestamp } : undefined,
    };
    this.#ctx.task(
      (task) => task.ask(this.#journal, "append", uncopied(append), PATIENTLY),
      () => callbacks.forEach((callback) => callback()),
    );
  }
}
