import { expect, test } from "vitest";
import { differenceOf } from "../../src/cli/render/difference.ts";
import { plain } from "../../src/cli/render/paint.ts";
import { judgeMemory } from "../../src/cli/repetition.ts";
import { agent, planOf, project, serve } from "./support.ts";

const CONFIG = `
const { TONE = "brief", LEAK } = process.env;
const kept = [];
export default {
  roles: [{ name: "coder", prompt: "You write code.\\nBe " + TONE + ".\\nUse tabs." }],
  patterns: [{ name: "echo", run: (args) => (LEAK && kept.push(Array(10_000).fill(0.5)), args) }],
};`;
const PLAN = planOf(agent("first"), agent("second", { depends_on: ["first"] }), {
  node_id: "aside",
  pattern: "echo",
  args: { say: "hello" },
});

async function finishedRun() {
  const server = await serve();
  const folder = project({ "plan.json": PLAN, "troupe.config.mjs": CONFIG });
  const { run_id } = (await folder.troupe(["run", "plan.json", "--json", ...server.flags])).json();
  return { ...server, ...folder, run_id };
}

test("replay needs no key, shows only the lines that changed, and tells a leak from level memory", async () => {
  const { troupe, run_id, requests } = await finishedRun();
  const repeated = ["replay", run_id, "--times", "18"];
  const [same, changed, leaky] = await Promise.all([
    troupe(repeated),
    troupe(["replay", run_id], { TONE: "thorough" }),
    troupe(repeated, { LEAK: "1" }),
  ]);
  expect([same.code, changed.code, leaky.code, requests.length]).toEqual([0, 1, 1, 2]);
  expect(same.stdout).toMatch(/Tokens: level.*\n.*Memory: level/);
  expect(changed.stdout).toMatch(/^first, .*\n- content: Be brief.\n\+ content: Be thorough.\n\n/);
  expect(leaky.stdout).toContain("Memory: grows");
});

test("a cache that fills once is no leak, and one large collection hides none", () => {
  expect(judgeMemory([1e6, 1e6, 9e6, 9e6, 9e6, 9e6], 10).level).toBe(true);
  expect(judgeMemory([9e6, 9.1e6, 1e6, 1.1e6, 1.2e6, 1.3e6], 10).level).toBe(false);
});

test("a difference shows even at the end of a long line, in the order of lines, or in a value's type", () => {
  const long = "word ".repeat(1000);
  expect(differenceOf(`${long}old`, `${long}new`, plain).join("\n")).toMatch(/^- ….{40}old\n\+ ….{40}new$/);
  expect(differenceOf("a\nb\nc", "b\na\nc", plain)).toEqual(["- a", "- b", "+ b", "+ a"]);
  expect(differenceOf({ n: 1 }, { n: "1" }, plain)).toEqual(["- n: 1", '+ n: "1"']);
});

test("a fork runs only what its edit touches, and marks the rest", async () => {
  const { troupe, write, run_id, flags, requests, callers } = await finishedRun();
  const fork = (...edit) => troupe(["fork", run_id, ...flags, "--from", ...edit]);
  write("prompt.txt", "Do it backwards.");
  const prompted = await fork("second", "--set-prompt-file", "prompt.txt", "--set-model", "reasoning");
  expect(JSON.stringify(requests.at(-1).messages)).toContain("Do it backwards.");
  expect(prompted.stderr).toContain("first succeeded (reused)");
  expect(prompted.stdout).toContain("3 succeeded (2 reused)");

  const given = await fork("first", "--set-output", "My own words");
  expect(JSON.stringify(requests.at(-1).messages)).toContain("My own words");
  expect(given.stderr).toContain("first succeeded (given)");

  const argued = await fork("aside", "--set-args", '{"say":"bye"}', "--json");
  expect(argued.json().nodes.aside.output).toEqual({ say: "bye" });
  expect(callers()).toEqual(["first", "second", "second", "second"]);
});
