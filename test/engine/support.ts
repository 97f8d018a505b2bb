import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createEngine } from "troupe";
import { scriptedModel, simulate } from "troupe/testing";
import { onTestFinished } from "vitest";

export const planOf = (...nodes) => ({ task_id: "t", root_task: "Do it", nodes });

export const agent = (node_id, fields = {}) => ({
  node_id,
  agent_role: "coder",
  description: `Write ${node_id}`,
  ...fields,
});

export const call = (node_id, tool, fields = {}) => ({ node_id, tool, ...fields });

export const toolOf = (name, run, fields = {}) => ({
  name,
  description: name,
  effect: "pure",
  run,
  ...fields,
});

export const echo = toolOf("echo", (args) => args);

export const nap = toolOf("nap", ({ ms }, step) => step.sleep(ms));

export const fail = toolOf("fail", () => {
  throw new Error("It broke.");
});

export const forever = () => new Promise(() => {});

export const ask = (step, content = "Hello") => step.model({ messages: [{ role: "user", content }] });

export const range = (length) => Array.from({ length }, (_, at) => at);

/** Runs a scenario under virtual time. `script` is the model's, and `limits` are added to that model. */
export async function simulated({ script, limits, seed, threads, tools = [], ...options }, scenario) {
  const model = scriptedModel(script);
  const { value } = await simulate(
    async (system) => {
      const engine = await createEngine({
        system,
        model: { ...model, ...limits },
        tools: [echo, nap, fail, ...tools],
        ...options,
      });
      const start = system.now();
      return scenario({ engine, system, model, elapsed: () => system.now() - start });
    },
    { seed, threads },
  );
  return value;
}

/** One simulated run, with what the model was asked, what was journaled and how much virtual time it took. */
export function outcomeOf(plan, { input, ...options } = {}) {
  return simulated(options, async ({ engine, model, elapsed }) => {
    const result = await engine.run(plan, { input });
    const ms = elapsed();
    return { ...result, ms, requests: model.requests, events: await eventsOf(engine, result.run_id) };
  });
}

/** Runs nodes that each give their own function over `step`, as `code`. */
export function outcomeOfCode(nodes, { patterns = [], ...options } = {}) {
  const entries = Object.entries(nodes).map(([id, node]) => [id, node.code ? node : { code: node }]);
  const plan = planOf(
    ...entries.map(([id, fields]) => ({ ...fields, code: undefined, node_id: id, pattern: id })),
  );
  const own = entries.map(([name, { code }]) => ({ name, run: (_, step) => code(step) }));
  return outcomeOf(plan, { ...options, patterns: [...patterns, ...own] });
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export const eventsOf = (engine, runId) => collect(engine.events(runId, { follow: false }));

export const ofType = (events, type) => events.filter((event) => event.type === type);

export const each = (nodes, field) =>
  Object.fromEntries(Object.entries(nodes).map(([id, node]) => [id, node[field]]));

export const promptOf = (request) => request.messages.map(({ content }) => content).join("\n");

export const requestsOf = (requests, id) => requests.filter(({ caller }) => caller.node_id === id);

export const killPool = (system) => range(system.threads).forEach((at) => system.killThread(at + 1));

/** A promise that is opened by hand. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

export function scratchFile(name = "runs.db") {
  const folder = mkdtempSync(join(tmpdir(), "troupe-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, name);
}

/** An engine on real threads, closed when the test ends. Its model is scripted unless the test names one. */
export async function realEngine(options) {
  const engine = await createEngine({ store: "memory", threads: 1, model: scriptedModel(), ...options });
  onTestFinished(() => engine.close());
  return engine;
}

export async function served(script) {
  const model = scriptedModel(script);
  const server = await model.listen();
  onTestFinished(() => server.close());
  return { requests: model.requests, config: { id: "scripted", base_url: server.url } };
}
