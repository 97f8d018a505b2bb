// The standard plan: n1 → n2 → {n3, n4} → n5 → n6, each node giving 2 KB of text.
import { prose } from "./text.ts";

export const DEPENDENCIES = {
  n1: [],
  n2: ["n1"],
  n3: ["n2"],
  n4: ["n2"],
  n5: ["n3", "n4"],
  n6: ["n5"],
} as const;

export type NodeId = keyof typeof DEPENDENCIES;
export const NODES = Object.keys(DEPENDENCIES) as NodeId[];

export type Store = "durable" | "memory";

/** Runs the plan once, and resolves with the nodes' outputs in the order of `NODES`. */
export type Runner = (input: string) => Promise<unknown[]>;

const OUTPUT_BYTES = 2048;
const INPUT_LENGTH = 8;
const HEADING_LENGTH = 24;

export const inputOf = (run: number) => String(run).padStart(INPUT_LENGTH, "0");

/**
 * A node's work, given its dependencies' outputs (n1: the run's input). Its heading names the run and the node
 * and digests the headings before it, so every text is distinct and a misrouted one shows.
 */
export function produce(node: string, inputs: readonly string[]): string {
  let digest = 0;
  for (const input of inputs) {
    const end = Math.min(input.length, HEADING_LENGTH);
    for (let at = 0; at < end; at++) digest = Math.imul(digest ^ input.charCodeAt(at), 0x01000193) >>> 0;
  }
  return prose(`${inputs[0]?.slice(0, INPUT_LENGTH)} ${node} ${digest} `, OUTPUT_BYTES, digest);
}

export function expectedOutputs(input: string): string[] {
  const outputs = new Map<NodeId, string>();
  for (const node of NODES) {
    outputs.set(
      node,
      produce(node, node === "n1" ? [input] : DEPENDENCIES[node].map((id) => outputs.get(id)!)),
    );
  }
  return [...outputs.values()];
}
