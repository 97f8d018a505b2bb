/** The most that may be spent. `tokens` counts input and output together. */
export interface Cap {
  readonly tokens?: number;
  readonly usd?: number;
}

/** A run's cap, with caps for nodes that replace those in its plan. */
export interface Budget extends Cap {
  readonly nodes?: Readonly<Record<string, Cap>>;
}

/** What a model call is taken to cost until its server says otherwise. */
export interface Reservation {
  readonly input_tokens: number;
  readonly output_tokens: number;
  /** Null for a model with no known prices. */
  readonly cost_usd: number | null;
}
