import { expect, test } from "vitest";
import { modelsFor } from "../../src/cli/model-flags.ts";
import { modelTable } from "../../src/engine/model-table.ts";

const OWN_KEYS = { DEEPSEEK_API_KEY: "deepseek's", OPENAI_API_KEY: "openai's" };
const ALL_KEYS = { ...OWN_KEYS, TROUPE_API_KEY: "troupe's" };
const PROXY = "http://proxy.test/v1";

// These read the model table, and call nothing.
test.each([
  ["openai", undefined, ALL_KEYS, "openai's"],
  ["openai", PROXY, ALL_KEYS, "troupe's"],
  ["openai", PROXY, OWN_KEYS, undefined],
  ["deepseek", PROXY, OWN_KEYS, undefined],
  ["openrouter", undefined, ALL_KEYS, undefined],
  ["ollama", undefined, ALL_KEYS, undefined],
])(
  "--provider %s with --base-url %s is sent no key but the one meant for it",
  (provider, baseUrl, env, key) => {
    const { models } = modelTable({ models: modelsFor({}, { provider, baseUrl, model: "m" }, env) }, env);
    expect(models.general.endpoint.api_key).toBe(key);
  },
);

test("--provider needs --model", () => {
  expect(() => modelsFor({}, { provider: "ollama" }, {})).toThrow("it needs --model");
});
