import { expect, test } from "vitest";
import { CHAIN, hangsOnce, project, serve } from "./support.ts";

test("--version and --help answer on stdout", async () => {
  const { troupe } = project();
  expect(await troupe(["--version"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/),
  });
  expect((await troupe(["run", "--help"])).stdout).toMatch(/--input-file[^]*--base-url/);
});

test("check and runs need no key and write nothing", async () => {
  const { troupe, has } = project({ "plan.json": CHAIN });
  const checked = await troupe(["check", "plan.json", "--json"]);
  expect(checked.code).toBe(0);
  expect(checked.json()).toMatchObject({
    ok: true,
    task_id: "trial",
    nodes: 2,
    warnings: [expect.stringContaining("DEEPSEEK_API_KEY")],
  });
  expect((await troupe(["runs", "--json"])).json()).toEqual([]);
  expect(has(".troupe")).toBe(false);
});

test("runs, show and events read runs back, by the start of an id", async () => {
  const { flags } = await serve({
    nodes: { first: "An early answer", second: { error: { status: 400, message: "No" } } },
  });
  const { troupe } = project({ "plan.json": CHAIN });
  const inStore = (...args: string[]) => troupe([...args, "--store", "my runs.db"]);
  const older = await inStore("run", "plan.json", ...flags);
  expect(older.stdout).toMatch(/troupe show \w{16} --store 'my runs.db'/);
  const result = (await inStore("run", "plan.json", "--json", ...flags)).json();
  const prefix = result.run_id.slice(0, 10);

  const [runs, list, shown, json, lines, array] = await Promise.all([
    inStore("runs", "--json"),
    inStore("runs", "--limit", "1"),
    inStore("show", prefix),
    inStore("show", prefix, "--json"),
    inStore("events", prefix),
    inStore("events", prefix, "--json", "--from", "2"),
  ]);
  expect(runs.json()).toMatchObject([{ run_id: result.run_id }, { status: "failed" }]);
  expect(list.stdout).toMatch(new RegExp(`^RUN.*\n${result.run_id} +failed .* trial\n$`));
  expect(shown).toMatchObject({ code: 0, stdout: expect.stringContaining("An early answer") });
  expect(json.json()).toEqual(result);
  const events = lines.stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events[0]).toMatchObject({ seq: 1, type: "run:started" });
  expect(array.json()).toEqual(events.slice(1));
});

test("a run of another process can be followed, but not resumed", async () => {
  const second = hangsOnce("Done");
  const { flags } = await serve({ nodes: { second: second.script } });
  const { start, troupe } = project({ "plan.json": CHAIN });
  const running = start(["run", "plan.json", ...flags]);
  await Promise.all([second.arrived, running.says("second started")]);
  const busy = await troupe(["resume", running.runId(), "--json", ...flags]);
  expect([busy.code, busy.json().error.code]).toEqual([2, "run_busy"]);

  const following = start(["events", running.runId(), "--follow"]);
  await following.says("llm:completion", "stdout");
  running.child.kill("SIGINT");
  expect(await following.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("run:finished") });
});
