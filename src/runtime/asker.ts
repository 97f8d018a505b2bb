import type { ActorRef } from "./actor.ts";

/** The unfinished handlers that wait for an ask, outermost first, each with the id of the ask that it made. */
export type Chain = readonly { readonly actor: ActorRef; readonly request: number }[];

/** Someone who waits on a message, on this thread or another. Only the first answer counts. */
export abstract class Asker {
  readonly id: number;
  /** A `send` is answered by the mailbox, an `ask` by the handler. */
  readonly kind: "ask" | "send";
  readonly chain: Chain | undefined;
  abandoned = false;
  onAbandon: (() => void) | undefined = undefined;

  constructor(id: number, kind: "ask" | "send", chain: Chain | undefined) {
    this.id = id;
    this.kind = kind;
    this.chain = chain;
  }

  /** Throws, leaving the ask open, if the value is not plain data. */
  abstract resolve(value: unknown): void;
  abstract reject(error: unknown): void;

  /** The asker timed out, was cancelled or died. */
  abandon(): void {
    this.abandoned = true;
    this.onAbandon?.();
  }
}
