// An engine in a process of its own, which calls the methods that its parent names.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createEngine } from "troupe";

const { store, effects } = JSON.parse(process.argv[2]);
const released = once(process, "SIGUSR2");
const toolOf = (name, effect, run) => ({ name, description: name, effect, run });
const tools = [
  toolOf("act", "once", (_, step) => appendFileSync(effects, `${step.key}\n`)),
  toolOf("wait", "pure", () => released),
  toolOf("shell", "pure", async (_, { signal }) => {
    const child = spawn(process.execPath, ["-e", "process.stdin.resume()"], { signal });
    child.on("error", () => {});
    child.on("spawn", () => process.send("spawned"));
    await new Promise((resolve) => child.on("exit", (_code, by) => resolve(process.send({ killedBy: by }))));
  }),
];
const engine = await createEngine({ store, threads: 0, tools });

process.on("message", async ([method, ...args]) => {
  try {
    const run = await engine[method](...args);
    process.send({ run_id: run.run_id });
    process.send({ status: (await run.result).status });
  } catch (error) {
    process.send({ code: error.code });
  }
});
process.send("ready");
