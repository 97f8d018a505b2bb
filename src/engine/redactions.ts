import type { Redaction } from "../plans/redact.ts";
import { embeddingsRow } from "./embedder.ts";
import type { Environment, ModelTable } from "./model-table.ts";
import type { Config } from "./options.ts";

/** Anything shorter is a placeholder, such as local servers take, and may be an ordinary word. */
const SHORTEST_KEY = 12;

/** The keys that the engine knows of, wherever they turn up, and whatever else the user wants hidden. */
export function redactionsOf(config: Config, { models }: ModelTable, env: Environment): Redaction[] {
  const endpoints = [...Object.values(models), embeddingsRow(config, env)].flatMap(
    (model) => model?.endpoint ?? [],
  );
  const inHeaders = endpoints.flatMap(({ headers = {} }) =>
    Object.entries(headers).flatMap(([name, value]) =>
      /auth|key|token|secret/i.test(name) ? value.replace(/^\w+ /, "") : [],
    ),
  );
  const keys = [
    ...endpoints.map(({ api_key }) => api_key),
    ...inHeaders,
    env.DEEPSEEK_API_KEY,
    env.TROUPE_API_KEY,
  ];
  const real = keys.flatMap((key) => key?.trim() ?? []).filter(({ length }) => length >= SHORTEST_KEY);
  const { redact = [] } = config;
  // A model that answers in JSON escapes a secret. The longest go first, since one may hold another.
  const texts = [...real, ...redact.filter((secret) => typeof secret === "string")]
    .flatMap((text) => [text, JSON.stringify(text).slice(1, -1)])
    .sort((a, b) => b.length - a.length);
  const expressions = redact
    .filter((secret) => typeof secret !== "string")
    .map((secret) => (secret instanceof RegExp ? { pattern: secret.source, flags: secret.flags } : secret));
  return [...new Set(texts), ...expressions];
}
