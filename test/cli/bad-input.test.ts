import { expect, test } from "vitest";
import { agent, CHAIN, planOf, project, serve } from "./support.ts";

test.each([
  ["a cycle", planOf(agent("a", { depends_on: ["b"] }), agent("b", { depends_on: ["a"] })), /cycle.*a.*b.*a/],
  ["a repeated id", planOf(agent("a"), agent("a")), /"a"/],
  [
    "an unknown dependency",
    planOf(agent("design"), agent("a", { depends_on: ["desing"] })),
    /"a".*mean "design"/,
  ],
  ["an unknown role", planOf(agent("a", { agent_role: "codr" })), /"a".*mean "coder"/],
  ["an unknown model", planOf(agent("a", { model: "genral" })), /"a".*mean "general"/],
  ["an unknown tool", planOf({ node_id: "a", tool: "send_mesage" }), /"a".*mean "send_message"/],
  ["a misspelt field", planOf(agent("a", { depend_on: [] })), /"a".*mean "depends_on"/],
  ["a missing field", planOf({ node_id: "a", agent_role: "coder" }), /"a".*"description" is missing/],
  ["broken JSON", '{\n"task_id": }', /line 2/],
  ["deep nesting", "[".repeat(100_000), /64/],
  ["UTF-16", Buffer.from(`\uFEFF${JSON.stringify(CHAIN)}`, "utf16le"), /Save it as UTF-8/],
])("a plan with %s is refused before any call", async (_fault, plan, mend) => {
  const { flags, requests } = await serve();
  const { troupe, has } = project({ "plan.json": plan });
  const { code, stderr, json } = await troupe(["run", "plan.json", "--json", ...flags]);
  expect(code).toBe(2);
  expect(stderr).toContain("plan.json");
  expect(stderr).toMatch(mend);
  expect(json()).toMatchObject({ error: { code: "bad_input", problems: [expect.stringMatching(mend)] } });
  expect([requests.length, has(".troupe")]).toEqual([0, false]);
});

test("a missing key is refused, naming its variable", async () => {
  const { url, requests } = await serve();
  const config = { model: { id: "tiny", base_url: url, api_key_env: "MY_KEY" } };
  const { troupe, has } = project({ "plan.json": CHAIN, "troupe.config.json": config });
  const { code, stdout, stderr } = await troupe(["run", "plan.json"]);
  expect(stderr).toMatch(/plan.json: node "first".*Set MY_KEY.*--base-url/);
  expect([code, stdout, requests.length, has(".troupe")]).toEqual([2, "", 0, false]);
});

test.each([
  ["", /name one of the commands/],
  ["rnu", /Did you mean run/],
  ["run", /missing required argument/],
  ["run absent.json", /absent.json: there is no such file/],
  ["run plan.json --imput x", /Did you mean --input/],
  ["run plan.json --input {broken", /--input: .*must be JSON/],
  ["run plan.json --input a --input-file b", /cannot be used with/],
  ["check plan.json --threads many", /from 0 to 64/],
  ["check plan.json --base-url localhost:8080 --model m", /Give a URL/],
  ["check plan.json --base-url http://127.0.0.1/v1", /needs --model/],
  ["check plan.json --model reasonin", /mean "reasoning"/],
  ["check plan.json --config absent.ts", /absent.ts: there is no such file/],
  ["runs --store plan.json", /Cannot use the store .*plan.json/],
  ["show abc", /no run "abc"/],
  ["resume abc", /no run "abc"/],
])("troupe %s exits 2 and says why", async (line, why) => {
  const { troupe, has } = project({ "plan.json": CHAIN });
  const { code, stderr, json } = await troupe([...line.split(" ").filter(Boolean), "--json"]);
  expect(stderr).toMatch(why);
  expect(json().error.message).toMatch(why);
  expect([code, has(".troupe")]).toEqual([2, false]);
});
