import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { ZodType } from "zod";
import { defineSupervisor } from "../actors/supervisor.ts";
import type { Closures } from "../actors/toolbox.ts";
import { PATIENTLY } from "../actors/wiring.ts";
import { parseInput } from "../plans/problems.ts";
import { InputError } from "../protocol/errors.ts";
import type { ModelAdapter } from "../protocol/model.ts";
import { messageDraftSchema } from "../protocol/schemas.ts";
import type { Pattern } from "../protocol/tool.ts";
import { simulationOf, type System } from "../runtime/system.ts";
import { createSystem, defaultThreads } from "../runtime/threads/create-system.ts";
import { MemoryStore } from "../stores/memory.ts";
import { ownerFor } from "../stores/owner.ts";
import type { Engine } from "./api.ts";
import { HostEngine } from "./engine.ts";
import { History } from "./history.ts";
import { LiveRuns } from "./live-runs.ts";
import { simulatedStore, withMishaps } from "./mishaps.ts";
import type { EngineOptions } from "./options.ts";
import { Registry } from "./registry.ts";
import { fingerprint } from "./fingerprint.ts";

export const DEFAULT_STORE = ".troupe/runs.db";

export function createEngine(options: EngineOptions = {}): Promise<Engine> {
  return openEngine(options, "createEngine");
}

/** `source` names the options in errors. */
export async function openEngine(options: EngineOptions, source: string): Promise<Engine> {
  const registry = new Registry(options, source);
  if (
    options.system?.simulated === false &&
    (options.threads ?? options.watchdogMs ?? options.chaos) !== undefined
  )
    throw new InputError(source, [
      '"threads", "watchdogMs" and "chaos" belong to the "system". Give them to createSystem.',
    ]);
  const { store = DEFAULT_STORE, threads = defaultThreads(), watchdogMs, chaos } = options;
  const simulation = simulationOf(options.system);
  const durable = store !== "memory" && !simulation;
  const hasModules = [...registry.functions.values()].some(({ module }) => module !== undefined);
  const reservedThreads = threads === 0 ? 0 : Number(durable) + (hasModules ? threads : 0);
  const system = options.system ?? (await createSystem({ threads, reservedThreads, watchdogMs, chaos }));

  const live = new LiveRuns();
  const places = placesIn(system, durable, hasModules);
  const closures = closuresOf(registry, live);
  const supervisor = system.spawn(
    defineSupervisor({
      store: simulation ? simulatedStore(simulation, store) : durable ? resolve(store) : new MemoryStore(),
      // Engines in a simulation stand for one process after another, so each may take over from the last.
      owner: ownerFor(durable ? randomUUID() : "only"),
      ...places,
      closures: simulation
        ? withMishaps(closures, simulation, (name) => registry.names.tools.includes(name))
        : closures,
      audience: live,
    }),
    undefined,
    { restart: "temporary" },
  );
  simulation?.manage(supervisor);
  const shutDown = () => (options.system ? system.stop(supervisor) : system.close());
  try {
    const { journal } = await system.ask(supervisor, "services", undefined, PATIENTLY);
    await system.ask(journal, "open", undefined, PATIENTLY);
    return new HostEngine({
      system,
      supervisor,
      registry,
      live,
      shutDown,
      history: new History(system, journal),
    });
  } catch (error) {
    await shutDown();
    throw error;
  }
}

/** The journal takes the first reserved thread and module tools the rest. A system without any lends its pool. */
function placesIn({ threads, reservedThreads, simulated }: System, durable: boolean, hasModules: boolean) {
  const reserved = [...reservedThreads];
  const journalPlacement = (durable ? reserved.shift() : undefined) ?? ("pool" as const);
  const pool = Array.from({ length: threads }, (_, index) => index + 1);
  return {
    journalPlacement,
    workshopThreads: !hasModules || simulated ? [] : reserved.length > 0 ? reserved : pool,
  };
}

function closuresOf({ functions, table, embedder }: Registry, live: LiveRuns): Closures {
  return {
    tool: (name) => functions.get(name) as Pattern,
    adapter: (model) => table.adapters.get(model) as ModelAdapter,
    parser: (runId, nodeId) => live.get(runId)?.parsers.get(nodeId) as ZodType,
    readDraft: (draft) => parseInput(messageDraftSchema, draft, "step.send", "the message"),
    fingerprint: (call, signal) => fingerprint(call, embedder, signal),
  };
}
