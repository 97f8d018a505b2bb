import { expect, test } from "vitest";
import { agent, CHAIN, planOf, project, serve } from "./support.ts";

const CONFIG = `
import { appendFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { gzip, gzipSync } from "node:zlib";
import { z } from "zod";

const tool = (name, run, fields) => ({ name, description: name, effect: "pure", run, ...fields });
let busy = 0;
const act = () => appendFileSync("acted", "!");

export const deploy = tool("deploy", act, { effect: undefined, module: import.meta.url });
export default {
  tools: [
    deploy,
    tool("upsert", act, { effect: "idempotent" }),
    tool("relay", (args, step) => step.tool("deploy")),
    tool("double", ({ n }) => n * 2, { input: z.object({ n: z.int().min(1).max(9), label: z.unknown() }) }),
    tool("broken", () => { throw new Error("It broke."); }),
    tool("read", () => readFile("plan.json", "utf8")),
    tool("zip", () => promisify(gzip)("text").then(({ length }) => length)),
    tool("zip_now", () => gzipSync("text").length),
    tool("stamp", (args, step) => step.board.append("stamps", Date.now())),
  ],
  patterns: [
    { name: "release", run: async (args, step) => [await step.tool("upsert"), await step.tool("relay")] },
    { name: "unpack", run: async (args, step) => (await step.tool("deploy")).urls.length },
    { name: "wrap", run: (args, step) => step.tool(args.name) },
    { name: "sign", run: (args, step) => step.board.update("names", (names = "") => names + step.node_id) },
    { name: "count", run: async (args, step) => void (await step.board.update("total", (n = 0) => n + 1)) },
    { name: "dice", run: async (args, step) => [await step.random(), await step.now()] },
    { name: "key", run: (args, step) => step.key },
    {
      name: "overlap",
      async run(args, step) {
        busy++;
        await step.board.get("total");
        return busy--;
      },
    },
  ],
  roles: [{ name: "operator", prompt: "Operate.", tools: ["deploy", "upsert", "relay"] }],
};
`;

const pattern = (node_id, name, fields = {}) => ({ node_id, pattern: name, ...fields });
const call = (node_id, tool, fields = {}) => ({ node_id, tool, ...fields });
const folderOf = (plan) => project({ "plan.json": plan, "troupe.config.mjs": CONFIG });

async function chaos(plan, ...flags) {
  const folder = folderOf(plan);
  const ended = await folder.troupe(["chaos", "plan.json", "--runs", "12", ...flags]);
  return { ...ended, folder };
}

test("a sound plan exits 0 with no key, no call to its server and no store, and weak nodes are advice", async () => {
  const server = await serve();
  const plan = planOf(agent("bare"), agent("hardy", { max_retries: 3 }));
  const { code, stdout, folder } = await chaos(plan, ...server.flags);
  expect(code).toBe(0);
  expect(stdout).toContain("The model was scripted");
  expect(stdout).toContain("The result did not depend on the order of messages.");
  expect(stdout).toMatch(/bare fails after model:stall \(seed \d+\).* Give it "max_retries"/);
  expect(stdout).not.toContain("hardy");
  expect(server.requests).toEqual([]);
  expect(folder.has(".troupe")).toBe(false);
});

test("a tool with side effects never runs, whether a node, an agent, a pattern or a tool calls it", async () => {
  const plan = planOf(call("a", "deploy"), agent("b", { agent_role: "operator" }), pattern("c", "release"));
  const { code, json, folder } = await chaos(plan, "--runs", "40", "--json");
  expect(folder.has("acted")).toBe(false);
  expect(code).toBe(0);
  expect(json()).toMatchObject({ scripted: true, faked_tools: ["deploy", "upsert"], runs: { total: 81 } });
  expect(json().approvals).toBeGreaterThan(0);
  expect(json().resumes).toBeGreaterThan(0);
});

test("an adapter in the config is never called", async () => {
  const folder = project({
    "plan.json": CHAIN,
    "troupe.config.mjs": `export default { model: { id: "own", complete: () => process.exit(9) } };`,
  });
  expect((await folder.troupe(["chaos", "plan.json", "--runs", "2"])).code).toBe(0);
});

test("a faked result fits its node's schema, the paths that the plan reads, and their readers", async () => {
  const output_schema = { type: "object", properties: { id: { type: "integer" } }, required: ["id"] };
  const from = ($from) => ({ n: { $from, path: "hosts.2.load" }, label: { $from, path: "hosts.0.name" } });
  const plan = planOf(
    call("loose", "deploy"),
    call("strict", "upsert", { output_schema }),
    call("a", "double", { depends_on: ["loose"], args: from("loose") }),
    call("b", "double", { depends_on: ["strict"], args: from("strict") }),
  );
  const { code, stdout } = await chaos(plan, "--faults", "none");
  expect(stdout).toContain('Faked for their side effects: "deploy", "upsert".');
  expect(stdout).toContain("board writes and messages of what was faked were not exercised");
  expect(code).toBe(0);
});

test("a racy plan exits 1 with what differed under two seeds, and the command that it prints replays it", async () => {
  const plan = planOf(
    pattern("a", "sign", { writes: ["names"] }),
    pattern("b", "sign", { writes: ["names"] }),
  );
  const { code, stdout, folder } = await chaos(plan, "--faults", "none");
  expect(code).toBe(1);
  expect(stdout).toMatch(/board entry names\n +seed \d+: "ab"\n +seed \d+: "ba"/);
  const again = await folder.troupe(/Replay: troupe (.*)/.exec(stdout)[1].split(" "));
  expect(again.code).toBe(1);
  expect(again.stdout).toContain('"ba"');
});

test("a result that is marked order_dependent but never differs is said to be so, and exits 0", async () => {
  const plan = planOf(
    pattern("a", "count", { writes: ["total"] }),
    pattern("b", "count", { writes: ["total"] }),
  );
  const { code, stdout } = await chaos(plan, "--faults", "none");
  expect(stdout).toContain("though the engine marks it order_dependent");
  expect(code).toBe(0);
});

test("a race that the engine cannot see is a real failure, with a schedule and a command that replays it", async () => {
  const { code, json, folder } = await chaos(
    planOf(pattern("a", "overlap"), pattern("b", "overlap")),
    "--json",
  );
  const { failure } = json();
  expect(code).toBe(1);
  expect(failure.message).toContain("not marked order_dependent");
  expect(failure.schedule.length).toBeGreaterThan(0);
  const again = await folder.troupe([...failure.replay.split(" ").slice(1), "--json"]);
  expect(again.json().failure).toEqual(failure);
});

test("a pure tool that does I/O or reads the clock is named and faked, and raises no alarm", async () => {
  const plan = planOf(
    call("a", "read"),
    call("later", "zip"),
    call("now", "zip_now"),
    pattern("b", "wrap", { args: { name: "stamp" }, writes: ["stamps"] }),
  );
  const { code, json } = await chaos(plan, "--json");
  expect(json().not_simulated).toEqual([
    { name: "read", why: "io" },
    { name: "zip", why: "io" },
    { name: "stamp", why: "unstable" },
  ]);
  expect(code).toBe(0);
});

test("the step's own time, randomness and key are not taken for a race", async () => {
  const plan = planOf(pattern("a", "dice"), pattern("b", "key"), agent("c", { depends_on: ["a", "b"] }));
  const { code, json } = await chaos(plan, "--json");
  expect(json()).toMatchObject({ left_to_chance: ["a", "b"], differences: [], failure: null });
  expect(code).toBe(0);
});

test("a node that fails in the calm run is a finding", async () => {
  const { code, stdout } = await chaos(planOf(call("a", "broken")));
  expect(stdout).toMatch(/calm run, with no fault:\n +a: It broke\./);
  expect(code).toBe(1);
});

test("a node that may have failed on a faked result leaves the search incomplete", async () => {
  const { code, stdout } = await chaos(planOf(pattern("a", "unpack")));
  expect(stdout).toContain("a result of unknown shape");
  expect(code).toBe(3);
});

test("only the faults that are listed strike", async () => {
  const { json } = await chaos(CHAIN, "--faults", "model:429,thread-death", "--json");
  expect(json()).toMatchObject({ weaknesses: [], resumes: 0, runs: { with_faults: 12 } });
});

test("an unknown fault is refused with the one that was meant", async () => {
  const { code, stderr } = await chaos(CHAIN, "--faults", "model:stal");
  expect(stderr).toContain('Did you mean "model:stall"?');
  expect(code).toBe(2);
});

test("Ctrl-C ends the search with a report of the runs so far", async () => {
  const { child, says, ended } = folderOf(CHAIN).start(["chaos", "plan.json", "--runs", "1000000"]);
  await says("Searching");
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 3, stdout: expect.stringContaining("stopped early") });
});

test("approvals, caps and caches do not stop the search, and it says what it answered", async () => {
  const plan = planOf(
    agent("gated", { approval: "after" }),
    agent("capped", { budget: { tokens: 10 }, depends_on: ["gated"] }),
    agent("cached", { cacheable: true }),
    agent("filed", { cacheable: { files: ["plan.json"] } }),
  );
  const { code, stdout } = await chaos(plan);
  expect(code).toBe(0);
  expect(stdout).toMatch(/chaos itself said yes to \d+ questions.*\n.*lifted the cap of "capped"/);
});

test("a pattern with escapes gets an answer, and one that is too hard is no finding until it has an example", async () => {
  const codeFor = async (name) => {
    const output_schema = {
      type: "object",
      properties: { name: { type: "string", ...name } },
      required: ["name"],
    };
    return (await chaos(planOf(agent("a", { output_schema })))).code;
  };
  const greek = { pattern: String.raw`^\p{Script=Greek}+$` };
  expect(await codeFor({ pattern: String.raw`^[\u4e00-\u9fa5]{2,4}$` })).toBe(0);
  expect(await codeFor(greek)).toBe(3);
  expect(await codeFor({ ...greek, examples: ["αβγ"] })).toBe(0);
});
