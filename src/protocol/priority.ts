/** From least to most pressing. */
export const PRIORITIES = ["normal", "high", "urgent"] as const;

export type Priority = (typeof PRIORITIES)[number];
