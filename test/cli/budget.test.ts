import { expect, test } from "vitest";
import { agent, CHAIN, hinted, planOf, project, serve } from "./support.ts";

test("a run pauses at its cap with what it spent, and the command that it prints goes on", async () => {
  const { flags, callers } = await serve({
    content: "Done",
    usage: { input_tokens: 900, output_tokens: 1000 },
  });
  const { troupe } = project({ "plan.json": CHAIN });
  const paused = await troupe(["run", "plan.json", "--budget-tokens", "2000", ...flags]);
  expect(paused.code).toBe(3);
  expect(paused.stdout).toContain("The run has spent 1,900 of 2,000 tokens.");
  expect((await troupe(hinted(paused, "Go on with a higher cap"))).code).toBe(0);
  expect(callers()).toEqual(["first", "second"]);
});

test("when a node's own cap stops it, the hint raises that cap and leaves the run's alone", async () => {
  const { url } = await serve();
  const { troupe } = project({
    "plan.json": planOf(agent("thrifty", { budget: { usd: 0.00001 } })),
    "troupe.config.json": { model: { id: "tiny", base_url: url, prices: { input: 1, output: 1 } } },
  });
  const hint = hinted(await troupe(["run", "plan.json", "--budget-usd", "5"]), "Go on with a higher cap");
  expect(hint.slice(2)).toEqual(["--node-usd", "thrifty=0.02"]);
  expect((await troupe(hint)).code).toBe(0);
});

test("a cap in dollars on a model with no prices is refused before a store is made", async () => {
  const { flags } = await serve();
  const { troupe, has } = project({ "plan.json": CHAIN });
  const { code, stderr } = await troupe(["run", "plan.json", "--budget-usd", "0.05", ...flags]);
  expect([code, has(".troupe")]).toEqual([2, false]);
  expect(stderr).toContain("has no prices");
});

test("a call that was refused is not reported as no call", async () => {
  const { flags } = await serve({ error: { status: 401, message: "Who are you?" } });
  const { stdout } = await project({ "plan.json": CHAIN }).troupe(["run", "plan.json", ...flags]);
  expect(stdout).toContain("Usage: 1 model call (1 unanswered)\n");
});
