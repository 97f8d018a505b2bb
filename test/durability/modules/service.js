// Makes many runs on one engine and one signal, and weighs every thread's heap halfway and at the end.
import { getEventListeners } from "node:events";
import { createEngine } from "troupe";
import { scriptedModel } from "troupe/testing";
import { Scales } from "./scales.js";

const BATCH = 25;
const { store, runs } = JSON.parse(process.argv[2]);
const add = {
  name: "add",
  description: "Add",
  effect: "idempotent",
  run: (_, step) => step.board.increment("b"),
};
const engine = await createEngine({
  store,
  threads: 1,
  tools: [add],
  model: scriptedModel("ok", { record: false }),
});
const { system } = engine;
const scales = ["local", 1, ...system.reservedThreads].map((placement) =>
  system.spawn(Scales, undefined, { placement }),
);
const { signal } = new AbortController();
const planOf = (approval) => ({
  task_id: "t",
  root_task: "Do it",
  nodes: [
    { node_id: "a", agent_role: "coder", description: "Write" },
    { node_id: "b", tool: "add", depends_on: ["a"], approval },
  ],
});

async function weighAfter(count) {
  const options = { signal, budget: { tokens: 50_000 }, onDelta() {} };
  // One run in five stays paused.
  for (let made = 0; made < count; made += BATCH)
    await Promise.all(Array.from({ length: BATCH }, (_, at) => engine.run(planOf(at % 5 === 0), options)));
  return Promise.all(scales.map((scale) => system.ask(scale, "weigh")));
}

const heaps = [await weighAfter(runs / 2), await weighAfter(runs / 2)];
await engine.close();
process.send({ heaps, listeners: getEventListeners(signal, "abort").length });
process.once("message", () => process.disconnect());
