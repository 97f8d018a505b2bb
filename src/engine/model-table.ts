import { DEEPSEEK_TIERS, TIER_ALIASES } from "../models/deepseek.ts";
import { madeUpModel } from "../models/made-up-model.ts";
import { presetFor, USUAL_TIMEOUTS } from "../models/presets.ts";
import { suggest } from "../plans/nearest.ts";
import { quote } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import type { Model, ModelAdapter, Provider, ProviderLimits } from "../protocol/model.ts";
import type { Random } from "../runtime/random.ts";
import { type Config, isAdapter, type ModelConfig } from "./options.ts";

/** What is assumed of a model that says nothing of itself. */
const UNKNOWN_CONTEXT_WINDOW = 32_768;

type Row = ModelConfig | ModelAdapter;
export type Environment = Readonly<Record<string, string | undefined>>;

export interface ModelTable {
  readonly models: Readonly<Record<string, Model>>;
  readonly adapters: ReadonlyMap<string, ModelAdapter>;
}

/** The three tiers, the names that stand for them, and the user's own models. */
export function rowsOf({ model, models }: Config): Map<string, Row> {
  const tiers = Object.entries(DEEPSEEK_TIERS).map(([name, { id }]) => [name, model ?? { id }] as const);
  const given = new Map<string, Row>([...tiers, ...Object.entries(models ?? {})]);
  for (const [alias, tier] of Object.entries(TIER_ALIASES))
    if (!given.has(alias)) given.set(alias, given.get(tier) as ModelConfig);
  return given;
}

export function modelTable(config: Config, env: Environment): ModelTable {
  const rows = rowsOf(config);
  const providers = providersOf(rows);
  const models = new Map(
    [...rows].map(([name, row]) => {
      const provider = providers.get(row) as Provider;
      return [name, isAdapter(row) ? adapterRow(row, provider) : serverRow(row, provider, env)] as const;
    }),
  );
  return {
    models: Object.fromEntries(
      [...models].map(([name, model]) => [
        name,
        { ...model, fallback: fallbackOf(name, rows.get(name) as Row, models) },
      ]),
    ),
    adapters: new Map([...rows].filter((row): row is [string, ModelAdapter] => isAdapter(row[1]))),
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

/** Rows on one server share a provider, as do rows with one adapter. The lowest limit that any of them states holds. */
function providersOf(rows: ReadonlyMap<string, Row>): Map<Row, Provider> {
  const ids = new Map<Row, string>();
  for (const [name, row] of rows)
    ids.set(row, isAdapter(row) ? `adapter:${name}` : new URL(presetFor(row).endpoint.base_url).origin);
  return new Map(
    [...ids].map(([row, id]) => {
      const sharing = [...ids.keys()].filter((other) => ids.get(other) === id);
      const lowest = (limit: keyof ProviderLimits) => {
        const values = sharing.flatMap((other) => other[limit] ?? []);
        return values.length > 0 ? Math.min(...values) : undefined;
      };
      const provider = {
        id,
        max_in_flight: lowest("max_in_flight") ?? (isAdapter(row) ? undefined : presetFor(row).max_in_flight),
        requests_per_minute: lowest("requests_per_minute"),
        tokens_per_minute: lowest("tokens_per_minute"),
      };
      return [row, provider];
    }),
  );
}

function fallbackOf(name: string, row: Row, models: ReadonlyMap<string, Model>): string | undefined {
  const isSameAs = (other: string) => {
    const [own, theirs] = [models.get(name), models.get(other)];
    return own?.id === theirs?.id && own?.provider.id === theirs?.provider.id;
  };
  const reasons = name === "reasoning" || (TIER_ALIASES[name] === "reasoning" && isSameAs("reasoning"));
  const { fallback = reasons ? "general" : null } = row;
  if (fallback === null) return undefined;
  if (!models.has(fallback))
    throw new InputError(`Model ${quote(name)}`, [
      `its fallback ${quote(fallback)} is not a model. ${suggest(fallback, [...models.keys()])}`,
    ]);
  return isSameAs(fallback) ? undefined : fallback;
}

function adapterRow(adapter: ModelAdapter, provider: Provider): Model {
  const { id, context_window = UNKNOWN_CONTEXT_WINDOW, max_output_tokens, prices, timeouts } = adapter;
  return {
    id,
    provider,
    context_window,
    max_output_tokens,
    prices,
    timeouts: { ...USUAL_TIMEOUTS, ...stated(timeouts) },
  };
}

function serverRow(config: ModelConfig, provider: Provider, env: Environment): Model {
  const preset = presetFor(config);
  const known = preset.models?.find(({ id }) => id === config.id);
  const variable = config.api_key_env ?? preset.api_key_env;
  const api_key = config.api_key?.trim() || (variable && env[variable]?.trim()) || undefined;
  const { headers, max_tokens_field, json_mode, reasoning_field, body } = config;
  return {
    id: config.id,
    provider,
    endpoint: {
      ...known?.endpoint,
      ...preset.endpoint,
      ...stated({ headers, max_tokens_field, json_mode, reasoning_field, body }),
      ...(preset.fixed_temperature?.test(config.id) && { body: { temperature: 1, ...body } }),
      api_key,
    },
    context_window: config.context_window ?? known?.context_window ?? UNKNOWN_CONTEXT_WINDOW,
    max_output_tokens: config.max_output_tokens ?? known?.max_output_tokens,
    prices: config.prices ?? known?.prices,
    timeouts: { ...preset.timeouts, ...stated(config.timeouts) },
    missing_key: api_key ? undefined : variable,
  };
}

/** Without its undefined fields, which would wipe out defaults when spread over them. */
function stated<Fields extends object>(fields: Fields | undefined): Partial<Fields> {
  return Object.fromEntries(
    Object.entries(fields ?? {}).filter(([, value]) => value !== undefined),
  ) as Partial<Fields>;
}
