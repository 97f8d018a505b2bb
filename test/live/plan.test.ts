import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFile } from "../engine/support.ts";

const {
  TROUPE_LIVE_BASE_URL: baseUrl,
  TROUPE_LIVE_MODEL: model,
  TROUPE_LIVE_CONTEXT_WINDOW: contextWindow,
  TROUPE_LIVE_PLAN: plan = "../shared/data/plans/auth-module.json",
} = process.env;

const troupe = (...words) =>
  new Promise((done) => {
    const command = [resolve("dist/cli/main.js"), ...words, "--json"];
    execFile(process.execPath, command, { maxBuffer: 2 ** 28 }, (_, stdout, stderr) => {
      console.log(stderr);
      done(JSON.parse(stdout));
    });
  });

test("a real model carries a team's plan to its end on worker threads, with the coders at work together", async () => {
  expect(
    baseUrl && model,
    "Set TROUPE_LIVE_BASE_URL and TROUPE_LIVE_MODEL, and TROUPE_API_KEY if the server needs one",
  ).toBeTruthy();
  const store = ["--store", scratchFile()];
  const window = contextWindow ? ["--context-window", contextWindow] : [];
  const result = await troupe("run", plan, "--base-url", baseUrl, "--model", model, ...window, ...store);
  console.log(JSON.stringify({ nodes: result.nodes, usage: result.usage, error: result.error }, null, 2));
  expect(result.status).toBe("succeeded");
  for (const { output } of Object.values(result.nodes)) expect(output).toBeTruthy();
  expect(result.usage.output_tokens).toBeGreaterThan(0);

  const events = await troupe("events", result.run_id, ...store);
  const dispatches = events.filter(({ type }) => type === "agent:dispatch");
  for (const { payload } of dispatches) expect(payload.thread).toBeGreaterThan(0);

  const coders = dispatches.filter(({ payload }) => payload.agent === "coder").map(({ node_id }) => node_id);
  const firstOf = (wanted) =>
    coders.map((id) => events.find(({ type, node_id }) => type === wanted && node_id === id).seq);
  expect(coders.length).toBeGreaterThan(1);
  expect(Math.max(...firstOf("llm:request"))).toBeLessThan(Math.min(...firstOf("llm:completion")));
});
