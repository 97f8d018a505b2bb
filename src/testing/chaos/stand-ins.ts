import { createHash } from "node:crypto";
import { inspect } from "node:util";
import { rowsOf } from "../../engine/model-table.ts";
import { type Config, dataOf, type EngineOptions, isAdapter } from "../../engine/options.ts";
import { Registry } from "../../engine/registry.ts";
import { madeUpDelayMs } from "../../models/made-up-model.ts";
import { seedOf } from "../../models/made-up-value.ts";
import type { Plan } from "../../protocol/plan.ts";
import type { Pattern } from "../../protocol/tool.ts";
import type { System } from "../../runtime/system.ts";
import { madeUpResult, type Shape, shapesOf } from "./made-up-result.ts";

/** Parsed arguments may hold more than JSON can. */
const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null };

const EMBEDDING_LENGTH = 256;

/** Its vectors point every which way, so that only like texts are alike. */
const MADE_UP_EMBEDDER = {
  id: "made-up",
  embed: async (text: string) =>
    Array.from(
      createHash("shake256", { outputLength: EMBEDDING_LENGTH }).update(text).digest(),
      (byte) => byte - 127.5,
    ),
};

/** Makes the call to a function that runs for real. */
export type Watch = (name: string, run: () => unknown) => unknown;

/** Hashing a file is real I/O. Each simulated run starts with an empty cache, so such a node would run anyway. */
export function withoutFileCaches(plan: Plan): Plan {
  const nodes = plan.nodes.map((node) =>
    typeof node.cacheable === "object" && node.cacheable.files ? { ...node, cacheable: false } : node,
  );
  return { ...plan, nodes };
}

/** A user's configuration, with a stand-in for everything in it that could reach the world. */
export class StandIns {
  /** The names of the tools and patterns that never run. */
  readonly faked: ReadonlySet<string>;
  readonly #config: Config;
  readonly #shapes: ReadonlyMap<string, Shape>;

  constructor(plan: Plan, config: Config, alsoFaked: readonly string[]) {
    const withEffects = (config.tools ?? []).filter(({ effect }) => effect !== "pure");
    this.faked = new Set([...withEffects.map(({ name }) => name), ...alsoFaked]);
    this.#config = config;
    this.#shapes = shapesOf(plan, new Registry(config, "the configuration").listings);
  }

  optionsFor(system: System, watch: Watch = (_name, run) => run()): EngineOptions {
    const { roles, redact, embeddings, tools = [], patterns = [] } = this.#config;
    const standIn = <Fn extends Pattern>(fn: Fn): Fn => {
      const real: Pattern["run"] = (args, step) => watch(fn.name, () => fn.run(args, step));
      // With a module, the engine could load the real one by its name.
      return { ...fn, module: undefined, run: this.faked.has(fn.name) ? this.#fake(fn.name, system) : real };
    };
    // An adapter may call a server of its own. As a plain row, the engine scripts it like any other.
    const rows = [...rowsOf(this.#config)].map(
      ([name, row]) => [name, isAdapter(row) ? dataOf(row) : row] as const,
    );
    return {
      system,
      roles,
      redact,
      embeddings: embeddings && MADE_UP_EMBEDDER,
      models: Object.fromEntries(rows),
      tools: tools.map(standIn),
      patterns: patterns.map(standIn),
    };
  }

  #fake(name: string, system: System): Pattern["run"] {
    return async (args, { node_id }) => {
      await system.sleep(madeUpDelayMs(() => system.random()));
      return madeUpResult(this.#shapes.get(node_id) as Shape, seedOf([name, inspect(args, WHOLE)]));
    };
  }
}
