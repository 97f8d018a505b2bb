import { fieldOf, TroupeError } from "../protocol/errors.ts";
import type { RunResult } from "../protocol/result.ts";
import type { Store } from "../protocol/store.ts";
import {
  type ActorDefinition,
  type ActorRef,
  type Cancel,
  type Context,
  defineActor,
  type Exit,
  type Later,
  type SpawnOptions,
} from "../runtime/actor.ts";
import { uncopied } from "../runtime/value.ts";
import { Gateway } from "./gateway.ts";
import { type JournalHandlers, serveJournal, SqliteJournal } from "./journal.ts";
import {
  type Answer,
  type Commission,
  Orchestrator,
  type Opening,
  type OrchestratorHandlers,
  type Stop,
} from "./orchestrator.ts";
import { type Closures, serveClosures, Workshop } from "./toolbox.ts";
import { cancelRequests, MOST_CRASHES, PATIENTLY, type Services } from "./wiring.ts";

/** Failures that a new orchestrator would only meet again. */
const FINAL: readonly unknown[] = ["store_failed", "run_taken", "run_busy", "unknown_run"];
const ON_POOL: SpawnOptions = { placement: "pool", restart: "temporary" };

export type Launch = Omit<Commission, "services" | "supervisor" | "stop">;

export interface SupervisorHandlers {
  services(): Services;
  launch(launch: Launch): void;
  stop(request: { run_id: string; status: Stop }): void;
  /** False if the run's orchestrator did not take it. */
  answer(request: { run_id: string; answer: Answer }): Later<boolean>;
  /** From an orchestrator: the run's beginning, or its result, is durable. */
  started(runId: string): void;
  finished(result: RunResult): void;
}

/** Where the supervisor sends word of runs. It lives on the host, so these are plain calls. */
export interface Audience {
  started(runId: string): void;
  finished(result: RunResult): void;
  lost(runId: string, error: unknown): void;
}

export interface Setting {
  /** The path of a SQLite file, or a store that lives on the host. */
  readonly store: string | Store;
  readonly owner: string;
  readonly journalPlacement: SpawnOptions["placement"];
  readonly workshopThreads: readonly number[];
  readonly closures: Closures;
  readonly audience: Audience;
}

interface Tracked {
  launch: Launch;
  stop?: Stop;
  started: boolean;
  crashes: number;
  orchestrator?: ActorRef<OrchestratorHandlers>;
  unwatch?: Cancel;
}

/** The root of an engine: keeps the shared actors alive, and an orchestrator on every unfinished run. */
export function defineSupervisor(setting: Setting): ActorDefinition<SupervisorHandlers, undefined> {
  return defineActor({
    name: "supervisor",
    // The shared actors answer faults and do not fail on them, so they restart only when a thread dies under them.
    supervision: { maxRestarts: Infinity },
    setup: (ctx: Context<SupervisorHandlers>) =>
      supervise(ctx, spawnServices(ctx, setting), setting.audience),
  });
}

function spawnServices(
  ctx: Context,
  { store, owner, journalPlacement, workshopThreads, closures }: Setting,
): Services {
  const journalOver = (open: Store) =>
    defineActor({ name: "journal", setup: (own): JournalHandlers => serveJournal(own, owner, () => open) });
  const Toolbox = defineActor({ name: "toolbox", setup: (own) => serveClosures(own, closures) });
  return {
    journal:
      typeof store === "string"
        ? ctx.spawn(SqliteJournal, { path: store, owner }, { placement: journalPlacement })
        : ctx.spawn(journalOver(store)),
    gateway: ctx.spawn(Gateway),
    host: ctx.spawn(Toolbox),
    workshops: workshopThreads.map((placement) => ctx.spawn(Workshop, undefined, { placement })),
  };
}

function supervise(
  ctx: Context<SupervisorHandlers>,
  services: Services,
  audience: Audience,
): SupervisorHandlers {
  const runs = new Map<string, Tracked>();
  ctx.onStop(() => {
    for (const runId of runs.keys())
      audience.lost(runId, new TroupeError("engine_closed", `The engine stopped before run ${runId} did.`));
  });

  function commission(run: Tracked): void {
    run.orchestrator = ctx.spawn(
      Orchestrator,
      uncopied({ ...run.launch, stop: run.stop, services, supervisor: ctx.self }),
      ON_POOL,
    );
    run.unwatch = ctx.watch(run.orchestrator, (exit) => replace(run, exit));
  }

  function replace(run: Tracked, exit: Exit): void {
    const { run_id, opening } = run.launch;
    const error = "error" in exit ? exit.error : undefined;
    if (
      FINAL.includes(fieldOf(error, "code")) ||
      (!isInnocent(exit, error) && ++run.crashes > MOST_CRASHES)
    ) {
      runs.delete(run_id);
      return audience.lost(run_id, error);
    }
    run.launch = { ...run.launch, opening: openingAfter(opening, run.started) };
    commission(run);
  }

  function stop({ run_id, status }: { run_id: string; status: Stop }): void {
    const run = runs.get(run_id);
    if (!run?.orchestrator || run.stop === "cancelled") return;
    run.stop = status;
    ctx.tell(run.orchestrator, "stop", status, { priority: "high" });
  }

  ctx.subscribe(cancelRequests, (run_id) => stop({ run_id, status: "cancelled" }));
  return {
    services: () => services,
    launch(launch) {
      const run = { launch, started: false, crashes: 0 };
      runs.set(launch.run_id, run);
      commission(run);
    },
    stop,
    answer: ({ run_id, answer }) =>
      ctx.later(async (task) => {
        const orchestrator = runs.get(run_id)?.orchestrator;
        return orchestrator ? task.ask(orchestrator, "answer", answer, PATIENTLY).catch(() => false) : false;
      }),
    started(runId) {
      (runs.get(runId) as Tracked).started = true;
      audience.started(runId);
    },
    finished(result) {
      runs.get(result.run_id)?.unwatch?.();
      runs.delete(result.run_id);
      audience.finished(result);
    },
  };
}

function isInnocent({ reason }: Exit, error: unknown): boolean {
  return (
    reason === "lost" || (fieldOf(error, "code") === "thread_died" && fieldOf(error, "blame") === "other")
  );
}

/** What a resume asked for is asked again until it is known to be in the journal. */
function openingAfter(opening: Opening, started: boolean): Opening {
  if (opening.kind === "start") return { ...opening, kind: "recover" };
  return started && opening.kind === "resume" ? { kind: "recover", input: null, trace_id: "" } : opening;
}
