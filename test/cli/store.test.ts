import { expect, test } from "vitest";
import { agent, CHAIN, hangsOnce, planOf, project, serve } from "./support.ts";

test("cancel stops a run that another process has, and exits 0", async () => {
  const second = hangsOnce("Too late");
  const { flags } = await serve({ nodes: { second: second.script } });
  const { start, troupe } = project({ "plan.json": CHAIN });
  const running = start(["run", "plan.json", ...flags]);
  await Promise.all([second.arrived, running.says("second started")]);
  const cancelled = await troupe(["cancel", running.runId()]);
  expect([cancelled.code, (await running.ended).code]).toEqual([0, 1]);
  expect(cancelled.stdout).toMatch(
    /cancelled\.\n.*\nUsage: 2 model calls \(1 unanswered\).*estimated for 1 call/,
  );
});

test("resume --all finishes a killed run, and leaves one that waits for a person", async () => {
  const second = hangsOnce("Done");
  const { flags } = await serve({ nodes: { second: second.script } });
  const { start, troupe } = project({
    "plan.json": CHAIN,
    "gated.json": planOf(agent("gate", { approval: "before" })),
  });
  const gated = (await troupe(["run", "gated.json", "--json", ...flags])).json();
  const running = start(["run", "plan.json", ...flags]);
  await second.arrived;
  running.child.kill("SIGKILL");
  await running.ended;
  const { code, json } = await troupe(["resume", "--all", "--json", ...flags]);
  expect(code).toBe(3);
  expect(json()).toMatchObject({ resumed: [{ status: "succeeded" }], refused: [], waiting: [gated.run_id] });
});

test("prune keeps the newest run, an exported one comes back as it was, and delete removes it", async () => {
  const { flags } = await serve();
  const { troupe, write } = project({ "plan.json": planOf(agent("only", { cacheable: true })) });
  const first = (await troupe(["run", "plan.json", "--json", ...flags])).json();
  const [again, printed, overwriting] = await Promise.all([
    troupe(["run", "plan.json", ...flags]),
    troupe(["export", first.run_id]),
    troupe(["export", first.run_id, "--out", "plan.json"]),
  ]);
  expect(again.stdout).toContain("only (coder, cached)");
  expect(overwriting.code).toBe(2);

  write("run.json", printed.stdout);
  expect((await troupe(["prune", "--older-than", "30d", "--json"])).json()).toEqual({ deleted: [] });
  expect((await troupe(["prune", "--keep", "1", "--json"])).json()).toEqual({ deleted: [first.run_id] });
  expect((await troupe(["import", "run.json", "--json"])).json()).toEqual(first);
  expect((await troupe(["delete", first.run_id])).code).toBe(0);
  expect((await troupe(["show", first.run_id])).code).toBe(2);
});

test.each([
  [["import", "package.json"], "not an exported run"],
  [["prune"], "--older-than 30d"],
  [["prune", "--older-than", "30"], "as in 30d"],
  [["resume"], "--all"],
])("%j is refused, and makes no store", async (args, mend) => {
  const { troupe, has } = project();
  expect(await troupe(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(mend) });
  expect(has(".troupe")).toBe(false);
});

test("under npm, a hint never lets npx fetch a package", async () => {
  const { stdout } = await project().troupe(["runs"], { npm_command: "exec" });
  expect(stdout).toContain("npx --no troupe demo");
});
