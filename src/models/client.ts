import OpenAI, { APIError, type ClientOptions } from "openai";
import { Agent } from "undici";
import type { Endpoint } from "../protocol/model.ts";

/** The engine keeps the timeouts. Left alone, fetch would give up after five minutes and the SDK after ten. */
const UNHURRIED = {
  fetchOptions: { dispatcher: new Agent({ headersTimeout: 0, bodyTimeout: 0 }) },
  timeout: 2 ** 31 - 1,
} as ClientOptions;

/** The SDK, deaf to the OPENAI_* variables: they belong to another program and another server. */
export function createClient({ base_url, api_key, headers }: Endpoint): OpenAI {
  // Every other variable yields to an option. This one is read, and may throw, whatever the options say.
  const { OPENAI_CUSTOM_HEADERS } = process.env;
  delete process.env["OPENAI_CUSTOM_HEADERS"];
  try {
    return new Client({
      ...UNHURRIED,
      baseURL: base_url,
      // The SDK insists on a key. The Authorization header replaces this one, or removes it.
      apiKey: "unused",
      defaultHeaders: { Authorization: api_key ? `Bearer ${api_key.trim()}` : null, ...headers },
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: "off",
      maxRetries: 0,
    });
  } finally {
    if (OPENAI_CUSTOM_HEADERS !== undefined) process.env["OPENAI_CUSTOM_HEADERS"] = OPENAI_CUSTOM_HEADERS;
  }
}

class Client extends OpenAI {
  /** Keeps the whole body. The SDK keeps only its `error` field, which not every server has. */
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, body ?? { message: text }, undefined, headers);
  }
}
