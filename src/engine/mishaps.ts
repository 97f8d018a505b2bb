import type { Closures } from "../actors/toolbox.ts";
import { refused, streamCut } from "../models/failures.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { ModelAdapter } from "../protocol/model.ts";
import type { Append, Store } from "../protocol/store.ts";
import type { Pattern } from "../protocol/tool.ts";
import type { Simulation } from "../runtime/system.ts";
import { MemoryStore } from "../stores/memory.ts";

const SLOW_COMMIT_MS = 2000;
const RETRY_AFTER_MS = 1000;

/** The user's functions, with the faults that a simulation chooses to put in their way. */
export function withMishaps(
  closures: Closures,
  simulation: Simulation,
  isTool: (name: string) => boolean,
): Closures {
  return {
    ...closures,
    tool: (name) =>
      isTool(name) && simulation.mishap("tool") ? failing(closures.tool(name)) : closures.tool(name),
    adapter: (name) => faulty(closures.adapter(name), simulation.mishap("model")),
  };
}

function failing(tool: Pattern): Pattern {
  const run = () => {
    throw new TroupeError("tool_failed", "The simulation failed this call.");
  };
  return { ...tool, run };
}

function faulty(adapter: ModelAdapter, mishap: string | undefined): ModelAdapter {
  const callee = { model: adapter.id, secrets: [] };
  const body = { message: "The simulation refused this call." };
  const complete: ModelAdapter["complete"] = async (request, options) => {
    if (mishap === "429") throw refused(callee, { status: 429, body, retry_after_ms: RETRY_AFTER_MS });
    if (mishap === "500") throw refused(callee, { status: 500, body });
    if (mishap === "stall") await options.sleep(Infinity);
    const answer = await adapter.complete(request, options);
    if (mishap === "cut") throw streamCut(callee);
    // Any text is an answer to a question with no schema, so only a blank one is malformed there.
    const content = request.output_schema ? '{"malformed": [' : " ";
    const tool_calls = answer.tool_calls.map((call) => ({ ...call, arguments: content }));
    return { ...answer, content, tool_calls };
  };
  return mishap ? { id: adapter.id, complete } : adapter;
}

/** Stands in for a store's file. A simulation can make one of its commits slow, or fail. */
export class SimulatedStore extends MemoryStore implements Store {
  readonly #simulation: Simulation;
  #failsNext = false;

  constructor(simulation: Simulation) {
    super();
    this.#simulation = simulation;
  }

  lagMs(): number {
    const mishap = this.#simulation.mishap("store");
    this.#failsNext ||= mishap === "fail";
    return mishap === "slow" ? SLOW_COMMIT_MS : 0;
  }

  override commit(appends: readonly Append[]): boolean[] {
    if (!this.#failsNext) return super.commit(appends);
    this.#failsNext = false;
    throw new TroupeError("store_failed", "Cannot use the store: the simulation failed a commit.");
  }
}

const files = new WeakMap<Simulation, Map<string, SimulatedStore>>();

/** Engines in one simulation that name the same file share it, so that one can resume what another began. */
export function simulatedStore(simulation: Simulation, name: string): SimulatedStore {
  const stores = files.get(simulation) ?? new Map<string, SimulatedStore>();
  const store = stores.get(name) ?? new SimulatedStore(simulation);
  if (name !== "memory") files.set(simulation, stores.set(name, store));
  return store;
}
