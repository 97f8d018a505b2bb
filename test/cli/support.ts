import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { type Script, scriptedModel } from "troupe/testing";
import { onTestFinished } from "vitest";

export const ROOT = resolve(import.meta.dirname, "../..");

export function agent(node_id: string, fields: object = {}) {
  return { node_id, agent_role: "coder", description: `Do ${node_id}.`, ...fields };
}

export function planOf(...nodes: object[]) {
  return { task_id: "trial", root_task: "Try the command.", nodes };
}

export const CHAIN = planOf(agent("first"), agent("second", { depends_on: ["first"] }));

/** A scripted server for one test, with the flags that point the command at it. */
export async function serve(script?: Script) {
  const model = scriptedModel(script);
  const server = await model.listen();
  onTestFinished(() => server.close());
  return {
    url: server.url,
    flags: ["--base-url", server.url, "--model", "tiny"],
    requests: model.requests,
    callers: () => model.requests.map(({ caller }) => caller.node_id),
  };
}

/** A user's folder, with Troupe installed in it. Objects are written as JSON. */
export function project(files: Record<string, string | object> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "troupe-cli-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const write = (name: string, content: string | object) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  };
  for (const [name, content] of Object.entries({ "package.json": {}, ...files })) write(name, content);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/troupe"));
  symlinkSync(join(ROOT, "node_modules/zod"), join(folder, "node_modules/zod"));
  return {
    write,
    has: (name: string) => existsSync(join(folder, name)),
    start: (args: string[], env = {}) => start(folder, args, env),
    troupe: (args: string[], env = {}) => start(folder, args, env).ended,
  };
}

/** The command sees only the given variables, so no real key can reach it. */
function start(cwd: string, args: string[], env: Record<string, string>) {
  const child = spawn(process.execPath, [join(ROOT, "dist/cli/main.js"), ...args], { cwd, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const said = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
  const ended = once(child, "close").then(([code]) => ({
    code,
    ...said,
    json: () => JSON.parse(said.stdout),
  }));

  /** Waits until the text appears, and fails if the command ends without it. */
  async function says(text: string, stream: keyof typeof said = "stderr") {
    while (!said[stream].includes(text)) {
      const over = await Promise.race([once(child[stream], "data").then(() => false), ended]);
      if (over && !said[stream].includes(text)) throw new Error(`It never said "${text}":\n${said.stderr}`);
    }
  }
  return { child, ended, says, runId: () => /as (\w{16})/.exec(said.stderr)![1]! };
}

/** A script for a node whose first call hangs, and a promise of that call's arrival. */
export function hangsOnce(answer: string) {
  let arrive: (() => void) | undefined;
  const arrived = new Promise<void>((resolve) => (arrive = resolve));
  const script = () => {
    if (!arrive) return answer;
    arrive();
    arrive = undefined;
    return { stall: true };
  };
  return { script, arrived };
}

/** The arguments of the command that a hint suggests. */
export function hinted({ stdout }: { stdout: string }, purpose: string) {
  const line = stdout.split("\n").find((each) => each.startsWith(`${purpose}:`));
  if (!line) throw new Error(`There is no hint "${purpose}":\n${stdout}`);
  return line.slice(line.indexOf("troupe ")).split(" ").slice(1);
}
