// A bare workflow: no Mastra instance, so no storage, logger or tracing, and with validation and snapshots off.
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";
import { NODES, produce, type Runner } from "../work/plan.ts";

const text = z.string();

const link = <Id extends string>(id: Id) =>
  createStep({
    id,
    inputSchema: text,
    outputSchema: text,
    execute: async ({ inputData }) => produce(id, [inputData]),
  });

const join = createStep({
  id: "n5",
  inputSchema: z.object({ n3: text, n4: text }),
  outputSchema: text,
  execute: async ({ inputData }) => produce("n5", [inputData.n3, inputData.n4]),
});

export function runner(): Runner {
  const workflow = createWorkflow({
    id: "standard",
    inputSchema: text,
    outputSchema: text,
    options: { validateInputs: false, shouldPersistSnapshot: () => false },
  })
    .then(link("n1"))
    .then(link("n2"))
    .parallel([link("n3"), link("n4")])
    .then(join)
    .then(link("n6"))
    .commit();
  return async (inputData) => {
    const run = await workflow.createRun();
    const { steps } = await run.start({ inputData });
    return NODES.map((node) => (steps[node]?.status === "success" ? steps[node].output : undefined));
  };
}
