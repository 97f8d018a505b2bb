import { expect, test } from "vitest";
import { CHAIN, hangsOnce, planOf, project, serve } from "./support.ts";

test.each([
  ["SIGINT", 3],
  ["SIGTERM", 3],
  ["SIGKILL", null],
] as const)("after %s the run resumes, and no finished call is repeated", async (signal, exitCode) => {
  const second = hangsOnce("Done at last");
  const { flags, callers } = await serve({ nodes: { second: second.script } });
  const { start, troupe } = project({ "plan.json": CHAIN });
  const running = start(["run", "plan.json", ...flags]);
  await Promise.all([second.arrived, running.says("second started")]);
  running.child.kill(signal);
  const stopped = await running.ended;
  const resume = ["resume", running.runId(), ...flags];
  expect(stopped.code).toBe(exitCode);
  if (exitCode) expect(stopped.stdout).toContain(`troupe ${resume.join(" ")}\n`);
  expect((await troupe(["runs", "--json"])).json()).toMatchObject([{ status: "paused" }]);

  const { code, stdout, stderr } = await troupe(resume);
  expect([code, callers()]).toEqual([0, ["first", "second", "second"]]);
  expect(stdout).toContain("Done at last");
  expect(stderr).not.toContain("first");
});

const DEPLOY = {
  "plan.json": planOf({ node_id: "ship", tool: "deploy", args: { to: "staging" } }),
  "troupe.config.mjs": `export default { tools: [{ name: "deploy", description: "", run() {
    console.error("Deploying");
    return process.env.HANG ? new Promise(() => {}) : "Deployed";
  } }] };`,
};

test.each([
  ["approve", 0, "succeeded"],
  ["reject", 1, "failed"],
])("a call cut short is in doubt until %s answers it", async (answer, exitCode, status) => {
  const { start, troupe } = project(DEPLOY);
  const running = start(["run", "plan.json"], { HANG: "1" });
  await Promise.all([running.says("Deploying"), running.says("Running")]);
  running.child.kill("SIGKILL");
  await running.ended;
  const id = running.runId();

  const asked = await troupe(["resume", id]);
  expect(asked.code).toBe(3);
  expect(asked.stdout).toMatch(
    new RegExp(`In doubt[^]*deploy {"to":"staging"}[^]*troupe ${answer} ${id} --call ship/1/`),
  );
  expect(asked.stderr).not.toContain("Deploying");

  const answered = await troupe([answer, id, "--json"]);
  expect([answered.code, answered.json().status]).toEqual([exitCode, status]);
  expect(answered.stderr.includes("Deploying")).toBe(answer === "approve");
  expect(await troupe([answer, id])).toMatchObject({
    code: exitCode,
    stderr: expect.not.stringContaining("Deploying"),
  });
});

test("a second Ctrl-C does not wait for the pause", async () => {
  // Both signals are heard in one turn of the event loop, so the pause cannot have finished between them.
  const config = `export default { tools: [{ name: "deploy", description: "", run() {
    process.once("SIGINT", () => process.emit("SIGINT", "SIGINT"));
    console.error("Deploying");
    return new Promise(() => {});
  } }] };`;
  const running = project({ ...DEPLOY, "troupe.config.mjs": config }).start(["run", "plan.json", "--json"]);
  await Promise.all([running.says("Deploying"), running.says("Running")]);
  running.child.kill("SIGINT");
  const { stderr, json } = await running.ended;
  expect([running.child.signalCode, json().error.code]).toEqual(["SIGINT", "interrupted"]);
  expect(stderr).toContain(`troupe resume ${running.runId()}`);
});
