// Erlang stays running between rounds, so its start is not timed. A round costs it one line each way on a pipe.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Job } from "../harness/meters.ts";
import { NotInstalled } from "../harness/outcome.ts";
import { WORKERS } from "../work/fan.ts";
import type { Style } from "../work/ring.ts";

const SCRIPT = fileURLToPath(new URL("../../erlang/workloads.escript", import.meta.url));

async function start(...workload: string[]): Promise<Job> {
  const child = spawn("escript", [SCRIPT, ...workload], { stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn").catch(() => {
    throw new NotInstalled("not installed: escript is not on PATH");
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const readLine = async () => String((await lines.next()).value);
  const greeting = await readLine();
  if (greeting !== "ready") throw new Error(`Erlang did not start: ${greeting}`);
  return async (size) => {
    child.stdin.write(`${size}\n`);
    return Number(await readLine());
  };
}

export const ring = (length: number, style: Style) => start("ring", `${length}`, style);
export const fan = () => start("fan", `${WORKERS}`);
export const backlog = () => start("backlog");
