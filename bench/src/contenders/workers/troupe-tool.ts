import { defineTool, type Step } from "troupe";
import { DEPENDENCIES, produce, type NodeId } from "../../work/plan.ts";

export const write = {
  name: "write",
  description: "Write 2 KB of text",
  effect: "pure",
  run(args: unknown, step: Step): string {
    const node = step.node_id as NodeId;
    const inputs =
      node === "n1" ? [(args as { input: string }).input] : DEPENDENCIES[node].map((id) => step.inputs[id]);
    return produce(node, inputs as string[]);
  },
} as const;

export const asModule = defineTool({ ...write, module: import.meta.url });
