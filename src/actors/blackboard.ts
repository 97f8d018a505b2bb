import { Ledger, SEES_ALL, type Sight } from "../plans/ledger.ts";
import { callId } from "../plans/result.ts";
import type { KeyedWrite } from "../plans/state.ts";
import { quote } from "../plans/wording.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import { type ActorRef, defineActor, type Later } from "../runtime/actor.ts";
import { openBrief } from "./brief.ts";
import { Leases } from "./leases.ts";
import type { OrchestratorHandlers } from "./orchestrator.ts";

export interface Snapshot {
  /** Absent when the entry does not exist. */
  readonly value?: Json;
  /** For an entry that nobody has written, the output of the node of that name. */
  readonly output?: Json;
  readonly version: number;
}

/** The call that wants an entry to itself. */
export type Claimant = Pick<KeyedWrite, "node_id" | "attempt" | "key" | "entry">;

export interface Submission extends KeyedWrite {
  readonly hash: string;
  /** The version that an edit started from. */
  readonly basedOn?: number;
}

export interface BlackboardHandlers {
  read(request: { node_id: string; entry: string; live: boolean }): Snapshot;
  /** The bodies that messages name by `payload_ref`. */
  bodies(refs: readonly string[]): Json[];
  /** Answers in turn. `done` means that this call has written already, and gives what it wrote. */
  lease(claimant: Claimant): Later<{ value?: Json; done: boolean }>;
  /** Merges a write or names the conflict, and ends its lease. A repeat changes nothing. */
  write(submission: Submission): Later<void>;
  /** Ends the leases of the calls whose ids start so. */
  release(prefix: string): void;
  output(result: { node_id: string; output: Json }): void;
}

export interface BoardSeed {
  readonly brief: string;
  readonly orchestrator: ActorRef<OrchestratorHandlers>;
  readonly writes: readonly KeyedWrite[];
  readonly outputs: ReadonlyMap<string, Json>;
}

/** Owns a run's shared state. Every write passes through here, one at a time, on its way to the journal. */
export const Blackboard = defineActor({
  name: "blackboard",
  setup(ctx, { brief, orchestrator, writes, outputs: known }: BoardSeed): BlackboardHandlers {
    const { graph } = openBrief(brief);
    const ledger = new Ledger(graph, writes);
    const outputs = new Map(known);
    const applied = new Map(writes.map((write) => [idOf(write), write.change]));
    const leases = new Leases();

    function checkGrant({ node_id, entry }: Claimant): void {
      const granted = graph.nodes[graph.index.get(node_id) as number]?.writes ?? [];
      if (entry === node_id || entry.startsWith(`${node_id}/`) || granted.includes(entry)) return;
      throw new TroupeError(
        "not_granted",
        `Node ${quote(node_id)} may not write the entry ${quote(entry)}. Add it to the node's "writes".`,
      );
    }

    function merge({ hash, basedOn = Infinity, ...write }: Submission): void {
      const { node_id, attempt, ...payload } = write;
      const inherited = ledger.sightOf(node_id);
      const sees: Sight = (other, version) => version < basedOn && inherited(other);
      const { orderDependent } = ledger.judge(write, sees);
      ledger.add(write);
      applied.set(idOf(write), write.change);
      const happening = {
        type: "board:write",
        payload: { ...payload, hash, order_dependent: orderDependent || undefined },
      } as const;
      ctx.tell(orchestrator, "record", { node_id, attempt, happening });
    }

    return {
      read({ node_id, entry, live }) {
        const sees = live ? () => true : ledger.sightOf(node_id);
        const value = live ? ledger.read(entry, SEES_ALL) : ledger.readAs(node_id, entry);
        const shown = value === undefined && outputs.has(entry) && sees({ node_id: entry });
        return { value, output: shown ? outputs.get(entry) : undefined, version: ledger.version(entry) };
      },
      bodies: (refs) =>
        refs.map((ref) => (outputs.has(ref) ? outputs.get(ref) : ledger.read(ref, SEES_ALL)) ?? null),
      lease: (claimant) =>
        ctx.later(async () => {
          checkGrant(claimant);
          const change = applied.get(idOf(claimant));
          if (change) return { value: "value" in change ? change.value : null, done: true };
          await leases.take(claimant.entry, idOf(claimant));
          return { value: ledger.read(claimant.entry, SEES_ALL), done: false };
        }),
      write: (submission) =>
        ctx.later(async () => {
          const id = idOf(submission);
          checkGrant(submission);
          if (!leases.isOpenTo(submission.entry, id)) await leases.take(submission.entry, id);
          try {
            if (!applied.has(id)) merge(submission);
          } finally {
            leases.end(submission.entry, id);
          }
        }),
      release: (prefix) => leases.endAll(prefix),
      output: ({ node_id, output }) => void outputs.set(node_id, output),
    };
  },
});

function idOf({ node_id, attempt, key }: Claimant): string {
  return `${callId(node_id, attempt, key)}/`;
}
