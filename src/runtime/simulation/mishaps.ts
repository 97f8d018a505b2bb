/** The faults that strike at a call, with the ways in which each can. */
export const MISHAPS = {
  model: ["429", "500", "stall", "cut", "malformed"],
  store: ["slow", "fail"],
  tool: ["error"],
} as const;

export type Site = keyof typeof MISHAPS;
