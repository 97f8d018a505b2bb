import type { Endpoint, Timeouts } from "../protocol/model.ts";
import { DEEPSEEK_ENDPOINT, DEEPSEEK_TIERS, type KnownModel } from "./deepseek.ts";

/** What a user need not say of a provider: its address and dialect, and where its key is kept. */
export interface Preset {
  readonly endpoint: Endpoint;
  readonly timeouts: Timeouts;
  readonly api_key_env?: string;
  readonly max_in_flight?: number;
  /** The ids of models that refuse any temperature but 1. */
  readonly fixed_temperature?: RegExp;
  readonly models?: readonly KnownModel[];
}

/** Two of these timeouts fit in a node's default ten minutes, and leave time for a fallback. */
export const USUAL_TIMEOUTS: Timeouts = { first_byte_sec: 240, idle_sec: 240, total_sec: 3600 };
/** A server of one's own may load a model, read a long prompt or write a whole tool call in silence. */
const PATIENT_TIMEOUTS: Timeouts = { first_byte_sec: 600, idle_sec: 600, total_sec: 3600 };

const PRESETS = {
  deepseek: {
    endpoint: DEEPSEEK_ENDPOINT,
    timeouts: USUAL_TIMEOUTS,
    api_key_env: "DEEPSEEK_API_KEY",
    // The lower of its two models' limits.
    max_in_flight: 500,
    models: Object.values(DEEPSEEK_TIERS),
  },
  ark: {
    endpoint: {
      base_url: "https://ark.cn-beijing.volces.com/api/v3",
      // Its `max_tokens` leaves reasoning uncapped.
      max_tokens_field: "max_completion_tokens",
      // Not all of its models are known to take a response format.
      json_mode: "prompt",
    },
    timeouts: USUAL_TIMEOUTS,
    api_key_env: "ARK_API_KEY",
  },
  openai: {
    endpoint: {
      base_url: "https://api.openai.com/v1",
      max_tokens_field: "max_completion_tokens",
      reasoning_field: "none",
    },
    timeouts: USUAL_TIMEOUTS,
    api_key_env: "OPENAI_API_KEY",
    fixed_temperature: /^(o\d|gpt-[5-9])/,
  },
  openrouter: {
    endpoint: { base_url: "https://openrouter.ai/api/v1", reasoning_field: "reasoning" },
    timeouts: USUAL_TIMEOUTS,
    api_key_env: "OPENROUTER_API_KEY",
  },
  ollama: {
    endpoint: { base_url: "http://localhost:11434/v1", reasoning_field: "reasoning" },
    timeouts: PATIENT_TIMEOUTS,
  },
  vllm: {
    endpoint: { base_url: "http://localhost:8000/v1", reasoning_field: "reasoning" },
    timeouts: PATIENT_TIMEOUTS,
  },
  "llama.cpp": { endpoint: { base_url: "http://localhost:8080/v1" }, timeouts: PATIENT_TIMEOUTS },
} as const satisfies Record<string, Preset>;

export type PresetName = keyof typeof PRESETS;

export const PRESET_NAMES = Object.keys(PRESETS) as readonly PresetName[];

/** At another address a preset keeps its dialect. Its key, limit and prices belong to its own host. */
export function presetFor({ provider, base_url }: { provider?: PresetName; base_url?: string }): Preset {
  const preset: Preset = PRESETS[provider ?? "deepseek"];
  if (base_url === undefined) return preset;
  const endpoint = { ...preset.endpoint, base_url };
  if (new URL(base_url).origin === new URL(preset.endpoint.base_url).origin) return { ...preset, endpoint };
  if (provider === undefined) return { endpoint: { base_url }, timeouts: PATIENT_TIMEOUTS };
  const models = preset.models?.map((model) => ({ ...model, prices: undefined }));
  return { ...preset, endpoint, models, api_key_env: undefined, max_in_flight: undefined };
}
