import { fork } from "node:child_process";
import { on, once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";

export const finish = async (run) => (await run).result;

export const pattern = (node_id, name, fields = {}) => ({ node_id, pattern: name, ...fields });

export const patternOf = (name, code) => ({ name, run: (args, step) => code(step, args) });

export const spent = ({ usage }) => usage.input_tokens + usage.output_tokens;

/** The size of a test that can also be run at length. */
export const sizeFrom = (variable, usual) => Number(process.env[variable] ?? usual);

export const linesOf = (path) =>
  existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];

/** Starts one of the programs in `modules`, and kills it when the test ends. */
export function program(name, settings) {
  const child = fork(new URL(`modules/${name}.js`, import.meta.url), [JSON.stringify(settings)], {
    execArgv: ["--expose-gc"],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const closed = once(child, "close");
  const messages = on(child, "message");
  const kill = () => (child.kill("SIGKILL"), closed);
  onTestFinished(kill);
  const died = () => closed.then(() => Promise.reject(new Error(`The program ended. ${stderr}`)));
  const next = async () => (await Promise.race([messages.next(), died()])).value[0];
  return { child, next, kill, closed, stderr: () => stderr };
}
