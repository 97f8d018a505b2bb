import OpenAI, { APIError } from "openai";
import type { Endpoint } from "../protocol/model.ts";

/** The SDK, deaf to the OPENAI_* variables: they belong to another program and another server. */
export class Client extends OpenAI {
  constructor({ base_url, api_key, headers }: Endpoint) {
    super({
      baseURL: base_url,
      // The SDK insists on a key. The Authorization header below replaces this one, or removes it.
      apiKey: "unused",
      adminAPIKey: null,
      organization: null,
      project: null,
      webhookSecret: null,
      logLevel: "off",
      maxRetries: 0,
    });
    // No option turns OPENAI_CUSTOM_HEADERS off, and by now the SDK has merged it into this field.
    this._options.defaultHeaders = { Authorization: api_key ? `Bearer ${api_key.trim()}` : null, ...headers };
  }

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
