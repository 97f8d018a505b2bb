import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import os from "node:os";

export interface Machine {
  readonly cpu: string;
  readonly cores: number;
  readonly memory_gib: number;
  readonly system: string;
  readonly versions: Readonly<Record<string, string>>;
}

export function describeMachine(): Machine {
  const packages = Object.keys(readManifest(".").dependencies);
  return {
    cpu: os.cpus()[0]?.model ?? "an unknown CPU",
    cores: os.availableParallelism(),
    memory_gib: Math.round(os.totalmem() / 2 ** 30),
    system: `${os.type()} ${os.machine()}`,
    versions: {
      node: process.versions.node,
      erlang: erlangVersion(),
      ...Object.fromEntries(packages.map((name) => [name, readManifest(`node_modules/${name}`).version])),
    },
  };
}

function readManifest(folder: string) {
  const text = readFileSync(new URL(`../../${folder}/package.json`, import.meta.url), "utf8");
  return JSON.parse(text) as { version: string; dependencies: Record<string, string> };
}

function erlangVersion(): string {
  const print =
    'io:format("OTP ~s (~s)", [erlang:system_info(otp_release), erlang:system_info(emu_flavor)]), halt().';
  const { status, stdout } = spawnSync("erl", ["-noshell", "-eval", print], { encoding: "utf8" });
  return status === 0 ? stdout : "not installed";
}
