import { createEngine, defineTool } from "troupe";
import { scratchDatabase } from "../../harness/scratch.ts";
import { DEPENDENCIES, NODES, type Runner, type Store } from "../../work/plan.ts";
import { asModule, write } from "../workers/troupe-tool.ts";

export const plan = {
  task_id: "standard",
  root_task: "Pass text through six nodes",
  nodes: NODES.map((node) => ({
    node_id: node,
    depends_on: DEPENDENCIES[node],
    tool: write.name,
    ...(node === "n1" && { args: { input: { $from: "$input" } } }),
  })),
};

export function withTool(form: "closure" | "module") {
  async function runner(store: Store): Promise<Runner> {
    const engine = await createEngine({
      store: store === "durable" ? scratchDatabase() : "memory",
      tools: [form === "module" ? asModule : defineTool(write)],
    });
    return async (input) => {
      const run = await engine.start(plan, { input });
      const { status, nodes } = await run.result;
      if (status !== "succeeded") throw new Error(`A run ended as ${status}: ${JSON.stringify(nodes)}`);
      return NODES.map((node) => nodes[node]?.output);
    };
  }
  return { runner };
}
