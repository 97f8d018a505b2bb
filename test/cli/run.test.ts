import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { agent, CHAIN, planOf, project, ROOT, serve } from "./support.ts";

const ECHO = `export default { tools: [{ name: "echo", description: "", effect: "pure", run: (args) => args }] };`;
const ECHO_PLAN = planOf({ node_id: "echo", tool: "echo", args: { got: { $from: "$input" } } });

describe("run", () => {
  test("prints the final outputs on stdout and plain progress on stderr", async () => {
    const { flags } = await serve({ nodes: { first: "An early answer", second: "The last answer" } });
    const { code, stdout, stderr } = await project({ "plan.json": CHAIN }).troupe([
      "run",
      "plan.json",
      ...flags,
    ]);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /The last answer[^]*Run \w{16} succeeded[^]*2 model calls[^]*troupe show \w{16}\n/,
    );
    expect(stdout).not.toContain("An early answer");
    expect(stderr).toMatch(/first started \(coder, thread \d\)[^]*first succeeded[^]*second succeeded/);
    expect(stdout + stderr).not.toContain("\x1b");
  });

  test("a failure exits 1 with its reason, keeps its siblings' work, and can be retried", async () => {
    let refuses = true;
    const bad = () => (refuses ? { error: { status: 400, message: "No such luck" } } : "Mended");
    const { flags, callers } = await serve({ nodes: { bad, good: "Fine work" } });
    const { troupe } = project({
      "plan.json": planOf(
        agent("bad", { max_retries: 0 }),
        agent("good"),
        agent("held", { depends_on: ["bad"] }),
      ),
    });
    const { code, stdout } = await troupe([...flags, "run", "plan.json"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/Fine work[^]*bad failed: .*No such luck[^]*1 succeeded, 1 failed, 1 skipped/);

    refuses = false;
    const hinted = /troupe (resume .*)/.exec(stdout)![1]!.split(" ");
    expect((await troupe(hinted)).code).toBe(0);
    expect(callers().sort()).toEqual(["bad", "bad", "good", "held"]);
  });

  test("a Chinese plan with a BOM and CRLF runs like any other", async () => {
    const { flags, requests } = await serve("完成了");
    const yaml =
      "\uFEFFtask_id: 登录\r\nroot_task: 写登录页\r\nnodes:\r\n  - node_id: 设计\r\n    agent_role: coder\r\n    description: 画出流程\r\n";
    const { json } = await project({ "计划.yaml": yaml }).troupe(["run", "计划.yaml", "--json", ...flags]);
    expect(json()).toMatchObject({
      task_id: "登录",
      status: "succeeded",
      nodes: { 设计: { output: "完成了" } },
    });
    expect(JSON.stringify(requests)).toContain("画出流程");
  });

  test.each([
    [["--input", "42"], "42"],
    [["--input", '{"n": 42}'], { n: 42 }],
    [["--input-file", "in.txt"], "[draft] notes"],
    [["--input-file", "in.yaml"], { n: 42 }],
  ])("%j gives the input %j", async (flags, got) => {
    const { troupe } = project({
      "plan.json": ECHO_PLAN,
      "troupe.config.mjs": ECHO,
      "in.txt": "\uFEFF[draft] notes",
      "in.yaml": "n: 42",
    });
    const { json } = await troupe(["run", "plan.json", "--json", "--threads", "0", ...flags]);
    expect(json().nodes.echo.output).toEqual({ got });
  });

  test("a tool that prints and leaves a timer neither spoils the JSON nor holds up the exit", async () => {
    const config = `const run = () => { console.log("chatter"); setInterval(() => {}, 1000); return 1; };
      export default { tools: [{ name: "here", description: "", run }, { name: "there", description: "", run, module: import.meta.url }] };`;
    const plan = planOf({ node_id: "a", tool: "here" }, { node_id: "b", tool: "there" });
    const { json, stderr } = await project({ "plan.json": plan, "troupe.config.mjs": config }).troupe([
      "run",
      "plan.json",
      "--json",
    ]);
    expect(json().status).toBe("succeeded");
    expect(stderr).toContain("chatter");
  });

  test("an error that a tool throws from a timer ends the command", async () => {
    const config = `export default { tools: [{ name: "echo", description: "", effect: "pure",
      run: () => new Promise(() => setImmediate(() => { throw new Error("Stray"); })) }] };`;
    const { code, json } = await project({ "plan.json": ECHO_PLAN, "troupe.config.mjs": config }).troupe([
      "run",
      "plan.json",
      "--json",
    ]);
    expect([code, json().error.message]).toEqual([1, "Stray"]);
  });

  test("a large output arrives whole, and a closed pipe ends the command quietly", async () => {
    const { troupe, start } = project({
      "plan.json": ECHO_PLAN,
      "troupe.config.mjs": ECHO,
      "in.txt": "long ".repeat(600_000),
    });
    const result = (await troupe(["run", "plan.json", "--json", "--input-file", "in.txt"])).json();
    expect(result.nodes.echo.output.got).toHaveLength(3_000_000);
    for (const command of ["show", "events"]) {
      const { child, ended } = start([command, result.run_id]);
      child.stdout.once("data", () => child.stdout.destroy());
      expect(await ended).toMatchObject({ code: 0, stderr: "" });
    }
  });

  test("no command passes on a control code from a model, a plan or an error", async () => {
    const hostile = "a\x1b[2J\x1b]0;title\x07b\rc\u202Ed\x9b31m";
    const { flags } = await serve({
      nodes: { bad: { error: { status: 400, message: hostile } } },
      default: hostile,
    });
    const plan = {
      ...planOf(agent("good\u202E"), agent("bad", { max_retries: 0 })),
      task_id: hostile,
      root_task: hostile,
    };
    const { troupe } = project({
      "plan.json": plan,
      "wrong.json": planOf(agent("a", { agent_role: hostile })),
    });
    const ran = await troupe(["run", "plan.json", ...flags]);
    const id = /Run (\w{16})/.exec(ran.stdout)![1]!;
    const commands = [
      ["show", id, "--json"],
      ["show", id],
      ["events", id],
      ["runs"],
      ["check", "plan.json"],
      ["check", "wrong.json"],
      [hostile],
    ];
    const others = await Promise.all(commands.map((args) => troupe(args)));
    for (const { stdout, stderr } of [ran, ...others])
      expect(stdout + stderr).not.toMatch(/(?!\n)[\p{Cc}\p{Bidi_Control}]/u);
    expect(others[0]!.json().nodes["good\u202E"].output).toBe(hostile);
  });

  test("the example plan runs", async () => {
    const { flags } = await serve({ nodes: { risks: { json: { risks: [] } } } });
    const { code } = await project().troupe([
      "run",
      join(ROOT, "examples/release-notes.yaml"),
      "--input",
      "CSV",
      ...flags,
    ]);
    expect(code).toBe(0);
  });
});

describe("demo", () => {
  test("says that it is scripted, ignores the config, and its hints work, also after Ctrl-C", async () => {
    const { start, troupe } = project({ "troupe.config.json": "not JSON" });
    const hinted = (text: string, verb: string) =>
      new RegExp(`troupe (${verb} .*)`).exec(text)![1]!.split(" ");
    const first = start(["demo"]);
    await first.says("scope started");
    first.child.kill("SIGINT");
    const paused = await first.ended;
    expect(paused.code).toBe(3);

    const { code, stdout, stderr } = await troupe(hinted(paused.stdout, "demo"));
    expect(code).toBe(0);
    expect(stdout).toContain("scripted");
    expect(stderr).toContain("parser sends review_request to review");
    expect((await troupe(hinted(stdout, "show"))).stdout).toContain('parseDuration("1h30m") is 5400');
  });
});
