import type { Endpoint, ModelLimits } from "../protocol/model.ts";

export type Tier = "reasoning" | "general" | "coding";

/** A model whose sizes, prices and switches need not be configured. */
export interface KnownModel extends ModelLimits {
  readonly id: string;
  readonly endpoint: Endpoint;
}

export const DEEPSEEK_BASE_URL = "https://api.deepseek.com";

export const DEEPSEEK_ENDPOINT = {
  base_url: DEEPSEEK_BASE_URL,
  max_tokens_field: "max_tokens",
  json_mode: "json_object",
  reasoning_field: "reasoning_content",
} as const satisfies Endpoint;

const SIZES = { context_window: 1_000_000, max_output_tokens: 393_216 };

const FLASH: KnownModel = {
  id: "deepseek-flash",
  // Thinking is on unless it is turned off, and while it is on the temperature is ignored.
  endpoint: { ...DEEPSEEK_ENDPOINT, body: { thinking: { type: "disabled" } } },
  ...SIZES,
  prices: { input: 0.3, cached_input: 0.006, output: 1.2 },
};

const PRO: KnownModel = {
  id: "deepseek-v4-pro",
  endpoint: { ...DEEPSEEK_ENDPOINT, body: { thinking: { type: "enabled" } } },
  ...SIZES,
  prices: { input: 1.32, cached_input: 0.044, output: 3.96 },
};

/** The default model table, without a key. Prices are those of peak hours, so a cost is never understated. */
export const DEEPSEEK_TIERS: Readonly<Record<Tier, KnownModel>> = {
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
