// Takes up what its predecessors left, starts more, and reports each event that it is told is committed.
import { appendFileSync, readFileSync } from "node:fs";
import { createEngine } from "troupe";
import { scriptedModel } from "troupe/testing";

const { store, effects, calls, seen, runs } = JSON.parse(process.argv[2]);
const act = {
  name: "act",
  description: "Has an effect that must not be repeated",
  async run(_, step) {
    appendFileSync(effects, `${step.key}\n`);
    await new Promise(setImmediate);
  },
};
const model = scriptedModel(({ caller, messages }) => {
  appendFileSync(calls, `${caller.run_id} ${caller.node_id}\n`);
  return messages.length > 2 ? "Done." : { tool_calls: [{ name: "act", arguments: {} }], delay_ms: 2 };
});
const step = (node_id, depends_on) => ({ node_id, depends_on, agent_role: "coder", description: "Act" });
const nodes = [
  step("a"),
  step("b", ["a"]),
  step("c", ["a"]),
  { node_id: "d", tool: "act", depends_on: ["b", "c"] },
];
const roles = [{ name: "coder", tools: ["act"] }];
const engine = await createEngine({ store, threads: 1, model, tools: [act], roles });

/** Settles calls in doubt as a person would: by looking whether they had their effect. */
async function conclude(run) {
  for await (const event of run.events()) {
    appendFileSync(seen, `${JSON.stringify([run.run_id, event])}\n`);
    const isCall = event.type === "llm:request" || event.type === "tool:use";
    if (isCall && event.timestamp >= performance.timeOrigin) process.send("call");
  }
  const { run_id, status, in_doubt } = await run.result;
  if (status === "succeeded") return;
  const [doubt] = in_doubt;
  const happened = readFileSync(effects, "utf8").includes(`${run_id}/${doubt.id}\n`);
  await conclude(await engine[happened ? "reject" : "approve"](run_id, { call: doubt.id }));
}

const all = await engine.runs();
const unfinished = all.filter(({ status }) => status === "paused");
const plan = {
  task_id: "t",
  root_task: "Act",
  nodes: nodes.map((node) => ({ ...node, fallback_strategy: { default: null } })),
};
await Promise.all([
  ...unfinished.map(async ({ run_id }) => conclude(await engine.resume(run_id))),
  ...Array.from({ length: runs - all.length }, async () => conclude(await engine.start(plan))),
]);
process.send("done");
