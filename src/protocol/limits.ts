/** Far above real use. Past one of these Troupe refuses at once, and says which. */
export const LIMITS = {
  planBytes: 32 * 2 ** 20,
  planNodes: 100_000,
  planEdges: 1_000_000,
  /** Levels of arrays and objects in a plan, an input, an output or a board entry; and of scopes and tool calls. */
  nesting: 64,
  /** Characters in one input, output, model answer or board entry, as JSON. */
  valueLength: 16 * 2 ** 20,
} as const;
