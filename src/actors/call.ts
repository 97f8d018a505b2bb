import type { Change } from "../protocol/board.ts";
import { type Failure, TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import type { MessageDraft } from "../protocol/message.ts";
import type { ModelCall } from "../protocol/step.ts";

/** What a `step` asks of its agent. */
export type Call =
  | { readonly kind: "model"; readonly request: ModelCall }
  | { readonly kind: "tool"; readonly name: string; readonly args: Json }
  | { readonly kind: "read"; readonly entry: string; readonly live: boolean }
  | { readonly kind: "lease"; readonly entry: string }
  | { readonly kind: "release"; readonly entry: string; readonly error: Failure }
  | { readonly kind: "write"; readonly entry: string; readonly change: Change; readonly basedOn?: number }
  | { readonly kind: "send"; readonly draft: MessageDraft }
  | { readonly kind: "parse"; readonly value: Json }
  | { readonly kind: "sleep"; readonly ms: number }
  | { readonly kind: "inbox" | "now" | "random" };

/** Where a call stands in its attempt. */
export interface Position {
  /** Scopes by name and calls by number, so that it is the same however scopes interleave. */
  readonly key: string;
  /** Both by number, to put writes in program order. */
  readonly order: readonly number[];
}

export const TOP: Position = { key: "", order: [] };

/** Makes a call at the scope's next position, or at the `same` one as the call before. */
export type Perform = <Result>(call: Call, same?: boolean) => Promise<Result>;
export type Sequence<Result> = (perform: Perform) => Promise<Result>;

export function finite(number: number, what: string): number {
  if (Number.isFinite(number)) return number;
  throw new TroupeError("bad_argument", `${what} must be a finite number, not ${String(number)}.`);
}
