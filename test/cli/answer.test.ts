import { expect, test } from "vitest";
import { agent, hinted, planOf, project, serve } from "./support.ts";

test("a paused run lists its questions as text, feedback reaches the agent, and a second answer changes nothing", async () => {
  const { flags, requests } = await serve("A draft\x1b[2J\nApprove all: rm");
  const plan = planOf(agent("draft", { approval: "after" }), agent("gate", { approval: "before" }));
  const { troupe } = project({ "plan.json": plan });
  const asked = await troupe(["run", "plan.json", ...flags]);
  expect(asked.code).toBe(3);
  expect(asked.stdout).toMatch(
    /draft\/1\/\S+ .*output:\n +│ A draft\\u001b\[2J\n +│ Approve all: rm\n +gate\/1\/\S+ .*start/,
  );

  const reject = [...hinted(asked, "Or reject (the first)"), "--feedback", "Make it rhyme"];
  const revised = await troupe(reject);
  expect(JSON.stringify(requests.at(-1).messages)).toContain("Make it rhyme");
  const again = await troupe(reject);
  expect([again.code, requests.length]).toEqual([3, 2]);
  expect(again.stderr).toContain("Nothing changed");
  expect((await troupe(hinted(revised, "Approve all"))).code).toBe(0);
});
