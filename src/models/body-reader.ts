import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { LIMITS } from "../protocol/limits.ts";
import type { Completion } from "../protocol/model.ts";
import type { Assembly } from "./assembly.ts";
import { garbled, notACompletion, streamCut, tooLong } from "./failures.ts";
import type { WireChunk } from "./wire.ts";

/** An answer within the limit may be six times as long once every character is escaped. */
const MAX_CHUNK_LENGTH = 6 * LIMITS.valueLength;

/** Turns the bytes of a response, split anywhere, into chunks for an assembly. */
export class BodyReader {
  readonly #assembly: Assembly;
  readonly #decoder = new StringDecoder("utf8");
  readonly #events = createParser({
    maxBufferSize: MAX_CHUNK_LENGTH,
    onEvent: ({ data }) => {
      if (data !== "" && !data.startsWith("[DONE]")) this.#assembly.add(this.#parse(data));
    },
    onError: ({ type }) => {
      if (type === "max-buffer-size-exceeded") throw tooLong(this.#assembly.callee);
    },
  });
  #format: "events" | "json" | undefined;
  #json = "";
  #ended = false;

  constructor(assembly: Assembly) {
    this.#assembly = assembly;
  }

  push(bytes: Uint8Array): void {
    let text = this.#decoder.write(bytes);
    if (this.#format === undefined) {
      // Servers mislabel bodies and pad them while queueing, so the first visible character decides.
      text = text.trimStart();
      if (text === "") return;
      if (text.startsWith("<")) throw notACompletion(this.#assembly.callee);
      this.#format = text.startsWith("{") ? "json" : "events";
    }
    if (this.#format === "events") return this.#events.feed(text);
    this.#json += text;
    if (this.#json.length > MAX_CHUNK_LENGTH) throw tooLong(this.#assembly.callee);
  }

  finish(): Completion {
    this.#ended = true;
    if (this.#format === "json") {
      const body = this.#parse(this.#json);
      if (!body.choices && !body.error) throw notACompletion(this.#assembly.callee);
      this.#assembly.add(body);
    } else {
      // The last event may lack its blank line.
      this.#events.feed("\n\n");
    }
    return this.#assembly.finish();
  }

  #parse(text: string): WireChunk {
    try {
      return (JSON.parse(text) as WireChunk | null) ?? {};
    } catch {
      throw this.#ended ? streamCut(this.#assembly.callee) : garbled(this.#assembly.callee, text);
    }
  }
}
