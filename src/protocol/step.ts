import type { Draft } from "immer";
import type { Json, JsonSchema } from "./json.ts";
import type { AgentMessage, MessageDraft } from "./message.ts";
import type { ChatMessage, Completion } from "./model.ts";
import type { Decision } from "./result.ts";

/** A prompt's text may come in parts. They are joined for the model, and each long one is stored once. */
export type Text = string | readonly string[];

/** Something that was put into a prompt, and where it came from. */
export interface Injection {
  readonly source: string;
  readonly node_id: string;
  readonly type: string;
  readonly bytes: number;
}

export interface ModelCall {
  /** A name in the model table. By default `"general"`. */
  readonly model?: string;
  readonly messages: readonly ChatMessage<Text>[];
  /** Names of tools to offer. Running the ones that the model asks for is up to the caller. */
  readonly tools?: readonly string[];
  readonly temperature?: number;
  readonly max_tokens?: number;
  readonly output_schema?: JsonSchema;
  /** What is new in this prompt, for the record. */
  readonly injections?: readonly Injection[];
}

/** An entry may not exist yet. With no type named, `never` lets a recipe's default supply one, as in `(n = 0) => n + 1`. */
type Current<Value> = [Value] extends [never] ? never : Value | undefined;

/** State that the nodes of a run share. A node may write its own keys, and those in its `writes`. */
export interface Board {
  /** What this node and its ancestors made of an entry, or an ancestor's output. `live` sees everyone's writes. */
  get<Value = Json>(key: string, options?: { readonly live?: boolean }): Promise<Value | undefined>;
  /** Fails with `board_conflict` if a parallel node has written the entry too. */
  set(key: string, value: unknown): Promise<void>;
  /** Changes a draft of an object. Parallel edits merge unless they touch the same field. */
  edit<Value extends object = Record<string, unknown>>(
    key: string,
    recipe: (draft: Draft<Value>) => unknown,
  ): Promise<void>;
  /** Takes the entry in turn with other writers, and replaces it with what `recipe` makes of the latest value. */
  update<Value = never, Next = Value>(
    key: string,
    recipe: (current: Current<Value>) => Next | Promise<Next>,
  ): Promise<Next>;
  increment(key: string, by?: number): Promise<void>;
  append(key: string, ...items: unknown[]): Promise<void>;
  /** Appends those items that the list does not hold yet. */
  union(key: string, items: readonly unknown[]): Promise<void>;
}

/** Where a piece of work stands in its run. */
export interface Place {
  readonly run_id: string;
  readonly node_id: string;
  /** From 1. A retry raises it; a crash or a resume never does. */
  readonly attempt: number;
  /** The run's input. */
  readonly input: Json;
  /** The outputs of the node's direct dependencies, by id. */
  readonly inputs: Readonly<Record<string, Json>>;
}

/**
 * The durable way to do things. Each call is journaled, and code that runs again gets finished calls back.
 * Calls in one scope go one after another; work that overlaps takes a `scope` each.
 */
export interface Step extends Place {
  /** The same every time that this work is run again, and different for all other work. */
  readonly key: string;
  /** Aborts on a timeout, a cancel or a pause. */
  readonly signal: AbortSignal;
  readonly board: Board;
  model(call: ModelCall): Promise<Completion>;
  tool<Output = Json>(name: string, args?: unknown): Promise<Output>;
  /** Pauses the run until a person has answered, in this process or another. */
  approve(subject: unknown): Promise<Decision>;
  /** Sends a message to a node, to the nodes of a role, or to all who subscribe to its type. */
  send(message: MessageDraft): Promise<AgentMessage>;
  /** The messages for this node so far, the most pressing first. */
  inbox(): Promise<AgentMessage[]>;
  sleep(ms: number): Promise<void>;
  now(): Promise<number>;
  random(): Promise<number>;
  scope<Value>(name: string, work: (step: Step) => Value | Promise<Value>): Promise<Value>;
}
