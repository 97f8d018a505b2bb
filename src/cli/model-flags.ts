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

function chosenRow(
  rows: ReadonlyMap<string, Row>,
  { baseUrl, model }: Flags,
  env: Environment,
): Row | undefined {
  if (model !== undefined)
    return baseUrl === undefined ? namedRow(rows, model) : serverRow(baseUrl, model, env);
  if (baseUrl === undefined) return undefined;
  throw new InputError("--base-url", ["it needs --model, with the server's own name for the model."]);
}

function serverRow(base_url: string, id: string, env: Environment): ModelConfig {
  // Naming the variable makes it required. At DeepSeek's address it also keeps DeepSeek's own key out.
  const keyed = Boolean(env[KEY_VARIABLE]?.trim()) || new URL(base_url).origin === DEEPSEEK_BASE_URL;
  return { id, base_url, api_key_env: keyed ? KEY_VARIABLE : undefined };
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
