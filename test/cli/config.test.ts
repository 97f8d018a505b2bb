import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelsFor } from "../../src/cli/model-flags.ts";
import { modelTable } from "../../src/engine/model-table.ts";
import { agent, CHAIN, planOf, project, serve } from "./support.ts";

const PLAN = planOf({ node_id: "where", tool: "where", args: { n: 2 } });
const IMPORTS = `import { isMainThread } from "node:worker_threads"; import { defineTool } from "troupe"; import { z } from "zod";`;
const tool = (parameter: string) => `defineTool({ name: "where", description: "", module: import.meta.url,
  input: z.object({ n: z.number() }), run: (${parameter}) => [args.n, isMainThread] })`;
const JS = `${IMPORTS} export default { tools: [${tool("args")}] };`;
const TS = `${IMPORTS} export default { tools: [${tool("args: { n: number }")}] } satisfies object;`;
const CJS = `const { isMainThread } = require("node:worker_threads");
  module.exports = { tools: [{ name: "where", description: "", module: __filename, run: ({ n }) => [n, isMainThread] }] };`;
const TOOLS = {
  "tools.ts": `${IMPORTS} export const where = ${tool("args: { n: number }")}; export const other = 1;`,
};
const ESM = { "package.json": { type: "module" } };

describe("a config file", () => {
  test.each([
    ["ts", TS, {}],
    ["ts", TS, ESM],
    ["mts", TS, {}],
    ["js", JS, ESM],
    ["mjs", JS, {}],
    ["cjs", CJS, {}],
    ["json", { tools: ["tools.ts"] }, TOOLS],
    ["yaml", "\uFEFFtools:\r\n  - ./tools.ts\r\n", { ...TOOLS, ...ESM }],
    ["yml", "tools: [tools.cjs]", { "tools.cjs": CJS }],
  ])("troupe.config.%s gives a tool that runs on a worker (%#)", async (extension, config, files) => {
    const { troupe } = project({ "plan.json": PLAN, [`troupe.config.${extension}`]: config, ...files });
    const { stderr, json } = await troupe([
      "run",
      "plan.json",
      "--json",
      "--threads",
      "1",
      "--store",
      "memory",
    ]);
    expect(json().nodes?.where.output, stderr).toEqual([2, false]);
  });

  test("its paths are relative to itself, and hints name it", async () => {
    const { troupe, has } = project({
      "plan.json": planOf({ node_id: "a", pattern: "one" }),
      "ops/team.yaml": "store: data/runs.db\npatterns: [patterns.mjs]",
      "ops/patterns.mjs": `export const one = { name: "one", run: () => 1 };`,
    });
    const { stdout } = await troupe(["run", "plan.json", "--config", "ops/team.yaml"]);
    expect(has("ops/data/runs.db")).toBe(true);
    expect((await troupe(/troupe (show .*)/.exec(stdout)![1]!.split(" "))).code).toBe(0);
  });

  test.each([
    [
      { "troupe.config.json": {}, "troupe.config.yaml": "" },
      /troupe.config.json and troupe.config.yaml: .*only one/,
    ],
    [{ "troupe.config.yaml": "treads: 2" }, /troupe.config.yaml: .*mean "threads"/],
    [
      { "troupe.config.yaml": "roles: [{ name: coder, tools: [grep] }]" },
      /troupe.config.yaml: role "coder".*"grep"/,
    ],
    [{ "troupe.config.json": { tools: ["gone.js"] } }, /troupe.config.json: .*"gone.js".*no such file/],
    [{ "troupe.config.json": { tools: ["a.mjs"] }, "a.mjs": "" }, /exports no definition/],
    [{ "troupe.config.mjs": "export const threads = 1;" }, /no default export/],
    [{ "troupe.config.ts": "export const threads = 1;" }, /no default export/],
    [{ "troupe.config.mjs": "throw new Error('Boom');" }, /troupe.config.mjs: .*Boom/],
  ])("%j is refused", async (files, why) => {
    const { code, stderr } = await project({ "plan.json": CHAIN, ...files }).troupe(["check", "plan.json"]);
    expect(stderr).toMatch(why);
    expect(code).toBe(2);
  });
});

describe("models and keys", () => {
  const KEYS = { DEEPSEEK_API_KEY: "deepseek-secret", TROUPE_API_KEY: "troupe-secret" };
  const local = { id: "small", base_url: "http://127.0.0.1:8080/v1" };
  const tableFor = (config: object, flags: object, env: Record<string, string> = KEYS) =>
    modelTable({ models: modelsFor(config, flags, env) }, env).models;

  test.each([
    [KEYS, "Bearer troupe-secret"],
    [{ DEEPSEEK_API_KEY: "deepseek-secret" }, undefined],
  ])("with %j, --base-url is sent %j", async (env, expected) => {
    const seen: unknown[] = [];
    const server = createServer(({ headers }, response) => {
      seen.push(headers.authorization);
      response.writeHead(400).end("{}");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
    const { stdout, stderr } = await project({ "plan.json": CHAIN }).troupe(
      ["run", "plan.json", "--base-url", url, "--model", "m"],
      env,
    );
    expect(new Set(seen)).toEqual(new Set([expected]));
    expect(stdout + stderr).not.toContain("secret");
  });

  test("--base-url overrides the config's tiers and aliases, and leaves its other models alone", async () => {
    const [flagged, configured] = [await serve(), await serve()];
    const own = { id: "own", base_url: configured.url };
    const { troupe } = project({
      "plan.json": planOf(
        agent("tier"),
        agent("alias", { model: "deepseek-r1" }),
        agent("named", { model: "mine" }),
      ),
      "troupe.config.json": { model: own, models: { coding: own, "deepseek-r1": own, mine: own } },
    });
    await troupe(["run", "plan.json", ...flagged.flags]);
    expect([flagged.callers().sort(), configured.callers()]).toEqual([["alias", "tier"], ["named"]]);
  });

  test("TROUPE_API_KEY goes nowhere but to --base-url", () => {
    expect(JSON.stringify(tableFor({ models: { local } }, { model: "local" }))).not.toContain("secret");
    expect(tableFor({}, {}).general?.endpoint?.api_key).toBe("deepseek-secret");
    expect(
      tableFor({ models: { local } }, { baseUrl: local.base_url, model: "m" }).local?.endpoint?.api_key,
    ).toBeUndefined();
  });

  test.each([
    ["local", "small"],
    ["deepseek-r1", "deepseek-v4-pro"],
    ["deepseek-v4-pro", "deepseek-v4-pro"],
  ])("--model %s puts every tier on %s", (model, id) => {
    const table = tableFor({ models: { local } }, { model, contextWindow: 4096 });
    for (const name of ["reasoning", "general", "coding", "deepseek-v3"])
      expect(table[name]).toMatchObject({ id, context_window: 4096 });
  });
});
