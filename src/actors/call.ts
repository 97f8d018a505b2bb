import { hash } from "node:crypto";
import type { Change } from "../protocol/board.ts";
import { type Failure, TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import type { MessageDraft } from "../protocol/message.ts";
import type { ModelCall } from "../protocol/step.ts";
import type { ApprovalKind } from "../protocol/result.ts";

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
  | { readonly kind: "approve"; readonly about: ApprovalKind; readonly subject: Json }
  | {
      readonly kind: "lookup";
      readonly basis: string;
      readonly task: string;
      readonly files: readonly string[];
      readonly similarity?: number;
    }
  | { readonly kind: "sleep"; readonly ms: number }
  | { readonly kind: "inbox" | "now" | "random" };

/** Where a call stands in its attempt. */
export interface Position {
  /** Scopes by name and calls by number, so that it is the same however scopes interleave. */
  readonly key: string;
  /** For each scope, the group of moves that were open together and then the move: program order, and what overlaps. */
  readonly order: readonly number[];
}

export const TOP: Position = { key: "", order: [] };

export const NOW: Call = { kind: "now" };

/** The end of a sleep is a call of its own, so that the journal shows what it came before and after. */
export function waking(sleepKey: string): string {
  return `${sleepKey}/waking`;
}

/** Makes a call at the scope's next position, or at the `same` one as the call before. */
export type Perform = <Result>(call: Call, same?: boolean) => Promise<Result>;
export type Sequence<Result> = (perform: Perform) => Promise<Result>;

export function finite(number: number, what: string): number {
  if (Number.isFinite(number)) return number;
  throw new TroupeError("bad_argument", `${what} must be a finite number, not ${String(number)}.`);
}

export function digestOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value), "base64url");
}

/** Tells whether code that runs again asks for what it asked before. */
export function hashOfCall(call: Call): string {
  return digestOf(essenceOf(call)).slice(0, 12);
}

function essenceOf(call: Call): unknown {
  if (call.kind === "tool") return [call.name, call.args];
  // The model is left out, so that a run can be resumed on another.
  if (call.kind === "model") return { ...call.request, model: undefined, injections: undefined };
  if (call.kind === "lookup") return call.kind;
  // An update is one call with two halves, and what it writes depends on what it was given.
  const isUpdate =
    call.kind === "lease" ||
    call.kind === "release" ||
    (call.kind === "write" && call.change.op === "update");
  return isUpdate ? ["update", call.entry] : call;
}
