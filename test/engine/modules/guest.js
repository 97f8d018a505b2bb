// A whole program: it should end by itself, having printed nothing.
import { createEngine } from "troupe";
import { scriptedModel } from "troupe/testing";
import { held } from "./tools.js";

const server = await scriptedModel({ nodes: { stuck: { stall: true } } }).listen();
const engine = await createEngine({
  store: process.argv[2],
  threads: 1,
  model: { id: "scripted", base_url: server.url },
  tools: [held],
});
const planOf = (node_id) => ({
  task_id: "t",
  root_task: "Do it",
  nodes: [{ node_id, agent_role: "coder", description: "Write it" }],
});
const { signal } = new AbortController();
const stuck = await engine.start(planOf("stuck"), { signal });
const results = await Promise.all(Array.from({ length: 20 }, () => engine.run(planOf("quick"), { signal })));
await engine.close();
await server.close();
const sound =
  results.every(({ status }) => status === "succeeded") && (await stuck.result).status === "paused";
process.exitCode = sound ? 0 : 1;
