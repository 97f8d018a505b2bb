// What a caller and the gateway say to each other about one try at a call.
import type { Failure } from "../../protocol/errors.ts";
import type { Provider, TokenUsage } from "../../protocol/model.ts";
import type { Priority } from "../../protocol/priority.ts";

export interface Ticket {
  /** Unique among all tries. */
  readonly id: string;
  readonly run_id: string;
  readonly priority: Priority;
  readonly provider: Provider;
  /** The provider's own id for the model. */
  readonly model: string;
  /** The most that the try may use. */
  readonly tokens: number;
  /** How long the try could wait in the server's own queue before something timed out. */
  readonly patienceMs: number;
  readonly hasFallback: boolean;
}

export type Answer =
  /** With `wantsStart`, the limit is still being found, and word of the answer's first token would help. */
  | { readonly kind: "granted"; readonly wantsStart: boolean }
  /** The call should go to its fallback. */
  | { readonly kind: "diverted" }
  | { readonly kind: "refused"; readonly error: Failure };

export interface Setback {
  /** `limited` is a 429. `rejected` is a fault of the call and not of the server, which no retry would mend. */
  readonly kind: "limited" | "timeout" | "unreachable" | "failed" | "rejected";
  readonly error: Failure;
  readonly retryAfterMs: number | undefined;
  readonly usage: TokenUsage | null;
}

/** How a try ended. With no usage, it is taken to have used all of its ticket's tokens. */
export type Report =
  | { readonly kind: "answered"; readonly usage: TokenUsage | null }
  | { readonly kind: "withdrawn"; readonly usage?: undefined }
  | Setback;
