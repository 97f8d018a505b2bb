import type { Endpoint, Model } from "../protocol/model.ts";

export type Tier = "reasoning" | "general" | "coding";

export const DEEPSEEK_BASE_URL = "https://api.deepseek.com";

const ENDPOINT = {
  base_url: DEEPSEEK_BASE_URL,
  max_tokens_field: "max_tokens",
  json_mode: "json_object",
  reasoning_field: "reasoning_content",
} as const satisfies Endpoint;

const SIZES = { context_window: 1_000_000, max_output_tokens: 393_216 };

const FLASH: Model = {
  id: "deepseek-flash",
  // Thinking is on unless it is turned off, and while it is on the temperature is ignored.
  endpoint: { ...ENDPOINT, body: { thinking: { type: "disabled" } } },
  max_in_flight: 2500,
  ...SIZES,
  prices: { input: 0.3, cached_input: 0.006, output: 1.2 },
};

const PRO: Model = {
  id: "deepseek-v4-pro",
  endpoint: { ...ENDPOINT, body: { thinking: { type: "enabled" } } },
  max_in_flight: 500,
  ...SIZES,
  prices: { input: 1.32, cached_input: 0.044, output: 3.96 },
};

/** The default model table, without a key. Prices are those of peak hours, so a cost is never understated. */
export const DEEPSEEK_TIERS: Readonly<Record<Tier, Model>> = {
  reasoning: PRO,
  general: FLASH,
  coding: FLASH,
};

/** Names that plans use but DeepSeek does not serve, with the tier that each stands for. */
export const TIER_ALIASES: Readonly<Record<string, Tier>> = {
  "deepseek-r1": "reasoning",
  "deepseek-v3": "general",
  "deepseek-coder": "coding",
};
