import { createEngine } from "troupe";
import { expect, test } from "vitest";
import { modelTable } from "../../src/engine/model-table.ts";

const KEYS = {
  DEEPSEEK_API_KEY: "deepseek",
  ARK_API_KEY: "ark",
  OPENAI_API_KEY: "openai",
  OPENROUTER_API_KEY: "openrouter",
};
const rowOf = (model, env = KEYS) => modelTable({ model: { id: "m", ...model } }, env).models.general;

test.each([
  ["deepseek", "api.deepseek.com", "deepseek"],
  ["ark", "ark.cn-beijing.volces.com", "ark"],
  ["openai", "api.openai.com", "openai"],
  ["openrouter", "openrouter.ai", "openrouter"],
  ["ollama", "localhost:11434", undefined],
  ["vllm", "localhost:8000", undefined],
  ["llama.cpp", "localhost:8080", undefined],
])("%s is at %s, and elsewhere keeps its dialect but not its key", (provider, host, key) => {
  const { endpoint } = rowOf({ provider });
  expect([new URL(endpoint.base_url).host, endpoint.api_key]).toEqual([host, key]);
  const base_url = "https://proxy.invalid/v1";
  expect(rowOf({ provider, base_url }).endpoint).toEqual({ ...endpoint, base_url, api_key: undefined });
});

test("a key follows another path on its host, but not another scheme", () => {
  const keyAt = (base_url) => rowOf({ provider: "ark", base_url }).endpoint.api_key;
  expect(keyAt("https://ark.cn-beijing.volces.com/api/plan/v3")).toBe("ark");
  expect(keyAt("http://ark.cn-beijing.volces.com/api/v3")).toBeUndefined();
});

test("a missing key is named, and a row's own settings outrank its preset's", () => {
  expect(rowOf({ provider: "openai" }, {}).missing_key).toBe("OPENAI_API_KEY");
  expect(
    rowOf({ provider: "deepseek", json_mode: "prompt", max_in_flight: 2500, timeouts: { idle_sec: 1 } }),
  ).toMatchObject({
    endpoint: { json_mode: "prompt" },
    provider: { max_in_flight: 2500 },
    timeouts: { idle_sec: 1, first_byte_sec: 240 },
  });
});

test("OpenAI's reasoning models are sent the only temperature that they take", () => {
  expect(rowOf({ provider: "openai", id: "gpt-5", body: { seed: 7 } }).endpoint.body).toEqual({
    temperature: 1,
    seed: 7,
  });
  expect(rowOf({ provider: "openai", id: "gpt-4.1" }).endpoint.body).toBeUndefined();
});

test("models on one server share the lowest limits that any of them states", () => {
  const a = { provider: "ollama", id: "a", max_in_flight: 2 };
  const b = { provider: "ollama", id: "b", max_in_flight: 4, tokens_per_minute: 9 };
  const { models } = modelTable({ models: { a, b, c: { provider: "vllm", id: "a" } } }, {});
  expect(models.a.provider).toMatchObject({ max_in_flight: 2, tokens_per_minute: 9 });
  expect(models.b.provider).toEqual(models.a.provider);
  expect(models.c.provider.max_in_flight).toBeUndefined();
});

test.each([
  [{ provider: "olama" }, /provider.*ollama/s],
  [{ fallback: "generl" }, /fallback "generl".*"general"/],
  [{ timeouts: { idle_sec: 0 } }, /idle_sec/],
  [{ requests_per_minute: 0.5 }, /requests_per_minute/],
])("a model with %j is refused", (fields, message) =>
  expect(createEngine({ store: "memory", threads: 0, model: { id: "m", ...fields } })).rejects.toThrow(
    message,
  ),
);
