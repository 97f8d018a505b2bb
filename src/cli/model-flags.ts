import { rowsOf } from "../engine/model-table.ts";
import { type Config, isAdapter, type ModelConfig } from "../engine/options.ts";
import { DEEPSEEK_BASE_URL, DEEPSEEK_TIERS, TIER_ALIASES } from "../models/deepseek.ts";
import { suggest } from "../plans/nearest.ts";
import { quote } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";
import type { ModelAdapter } from "../protocol/model.ts";
import type { Flags } from "./flags.ts";

type Row = ModelConfig | ModelAdapter;
type Environment = Readonly<Record<string, string | undefined>>;

const KEY_VARIABLE = "TROUPE_API_KEY";
const TIER_NAMES = [...Object.keys(DEEPSEEK_TIERS), ...Object.keys(TIER_ALIASES)];

/** The whole model table, as the config has it and the flags change it. */
export function modelsFor(config: Config, flags: Flags, env: Environment): Record<string, Row> {
  const rows = rowsOf(config);
  const chosen = chosenRow(rows, flags, env);
  if (chosen) for (const name of TIER_NAMES) rows.set(name, chosen);
  const { contextWindow: context_window } = flags;
  return Object.fromEntries(
    [...rows].map(([name, row]) => [
      name,
      context_window && !isAdapter(row) ? { ...row, context_window } : row,
    ]),
  );
}

function chosenRow(rows: ReadonlyMap<string, Row>, flags: Flags, env: Environment): Row | undefined {
  const { provider, baseUrl, model } = flags;
  if (provider === undefined && baseUrl === undefined)
    return model === undefined ? undefined : namedRow(rows, model);
  if (model !== undefined)
    return { id: model, provider, base_url: baseUrl, api_key_env: keyVariable(flags, env) };
  throw new InputError(provider ? "--provider" : "--base-url", [
    "it needs --model, with the server's own name for the model.",
  ]);
}

/** Naming a variable makes it required. With none, a provider's own key goes to its own host, and no other. */
function keyVariable({ provider, baseUrl }: Flags, env: Environment): string | undefined {
  if (baseUrl === undefined) return undefined;
  // An address alone does not ask for DeepSeek's key, even if it is DeepSeek's.
  const isUnnamedDeepSeek = provider === undefined && new URL(baseUrl).origin === DEEPSEEK_BASE_URL;
  return env[KEY_VARIABLE]?.trim() || isUnnamedDeepSeek ? KEY_VARIABLE : undefined;
}

function namedRow(rows: ReadonlyMap<string, Row>, name: string): Row {
  const ids = Object.values(DEEPSEEK_TIERS).map(({ id }) => id);
  const row = rows.get(name) ?? (ids.includes(name) ? { id: name } : undefined);
  if (row) return row;
  const hint = suggest(name, [...new Set([...rows.keys(), ...ids])]);
  throw new InputError("--model", [
    `there is no model ${quote(name)}. ${hint} For one on another server, add --base-url.`,
  ]);
}
