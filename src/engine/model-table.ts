import { DEEPSEEK_BASE_URL, DEEPSEEK_TIERS, TIER_ALIASES } from "../models/deepseek.ts";
import { madeUpModel } from "../models/made-up-model.ts";
import type { Model, ModelAdapter } from "../protocol/model.ts";
import type { Random } from "../runtime/random.ts";
import { type Config, dataOf, isAdapter, type ModelConfig } from "./options.ts";

const DEEPSEEK_KEY = "DEEPSEEK_API_KEY";
/** What is assumed of a server that says nothing of itself. */
const UNKNOWN = { max_in_flight: 64, context_window: 32_768 };

type Environment = Readonly<Record<string, string | undefined>>;

export interface ModelTable {
  readonly models: Readonly<Record<string, Model>>;
  readonly adapters: ReadonlyMap<string, ModelAdapter>;
}

/** The three tiers, the names that stand for them, and the user's own models. */
export function rowsOf({ model, models }: Config): Map<string, ModelConfig | ModelAdapter> {
  const tiers = Object.entries(DEEPSEEK_TIERS).map(([name, { id }]) => [name, model ?? { id }] as const);
  const given = new Map<string, ModelConfig | ModelAdapter>([...tiers, ...Object.entries(models ?? {})]);
  for (const [alias, tier] of Object.entries(TIER_ALIASES))
    if (!given.has(alias)) given.set(alias, given.get(tier) as ModelConfig);
  return given;
}

export function modelTable(config: Config, env: Environment): ModelTable {
  const given = rowsOf(config);
  const rows = [...given].map(
    ([name, row]) => [name, isAdapter(row) ? adapterRow(row) : serverRow(row, env)] as const,
  );
  return {
    models: Object.fromEntries(rows),
    adapters: new Map([...given].filter((row): row is [string, ModelAdapter] => isAdapter(row[1]))),
  };
}

/** For a simulation: each server gives way to a model that makes up its answers, with the same limits and prices. */
export function withoutServers(table: ModelTable, random: Random): ModelTable {
  const models = { ...table.models };
  const adapters = new Map(table.adapters);
  for (const [name, row] of Object.entries(models)) {
    if (!row.endpoint) continue;
    const adapter = madeUpModel(row.id, random);
    adapters.set(name, adapter);
    models[name] = { ...row, id: adapter.id, endpoint: undefined, missing_key: undefined };
  }
  return { models, adapters };
}

function adapterRow(adapter: ModelAdapter): Model {
  const { max_in_flight = Number.MAX_SAFE_INTEGER, context_window = UNKNOWN.context_window } = adapter;
  return { ...dataOf(adapter), max_in_flight, context_window };
}

function serverRow(config: ModelConfig, env: Environment): Model {
  const given = Object.fromEntries(
    Object.entries(config).filter(([, value]) => value !== undefined),
  ) as ModelConfig;
  const { id, api_key_env, max_in_flight, context_window, max_output_tokens, prices, ...own } = given;
  const base_url = own.base_url ?? DEEPSEEK_BASE_URL;
  // DeepSeek's key goes to DeepSeek alone.
  const atDeepSeek = new URL(base_url).origin === DEEPSEEK_BASE_URL;
  const known = atDeepSeek ? Object.values(DEEPSEEK_TIERS).find((tier) => tier.id === id) : undefined;
  const dialect = known?.endpoint ?? (atDeepSeek ? ({ json_mode: "json_object" } as const) : undefined);
  const variable = api_key_env ?? (atDeepSeek ? DEEPSEEK_KEY : undefined);
  const api_key = own.api_key?.trim() || (variable && env[variable]?.trim()) || undefined;
  return {
    id,
    endpoint: { ...dialect, ...own, base_url, api_key },
    max_in_flight: max_in_flight ?? (known ?? UNKNOWN).max_in_flight,
    context_window: context_window ?? (known ?? UNKNOWN).context_window,
    max_output_tokens: max_output_tokens ?? known?.max_output_tokens,
    prices: prices ?? known?.prices,
    missing_key: api_key ? undefined : variable,
  };
}
