import { expect, test } from "vitest";
import { definePlan } from "../../src/plans/builder.ts";
import { checkPlan } from "../../src/plans/check.ts";
import { KNOWN, planOf } from "./plans.ts";

const empty = definePlan({ task_id: "t", root_task: "Do it" });

test("a builder is a plan, with no build step and no other fields", () => {
  const plan = empty
    .agent("spec", { agent_role: "coder", description: "Write it" })
    .tool("count", { tool: { name: "count" }, depends_on: ["spec"] })
    .pattern("argue", { pattern: "debate" });
  const expected = planOf([
    { node_id: "spec", agent_role: "coder", description: "Write it" },
    { node_id: "count", tool: "count", depends_on: ["spec"] },
    { node_id: "argue", pattern: "debate" },
  ]);
  expect(Object.keys(plan)).toEqual(["task_id", "root_task", "nodes"]);
  expect(checkPlan(plan, KNOWN, "plan").plan).toStrictEqual(expected);
});

test("adding a node leaves the earlier plan as it was", () => {
  const base = empty.tool("a", { tool: "count" });
  const plans = [base.tool("b", { tool: "count" }), base.tool("c", { tool: "count" }), base];
  expect(plans.map(({ nodes }) => nodes.map((node) => node.node_id).join(""))).toEqual(["ab", "ac", "a"]);
});

test("a loop can add 100,000 nodes", () => {
  let plan = empty;
  for (let n = 0; n < 100_000; n++) plan = plan.tool(`n${n}`, { tool: "count" });
  expect(plan.nodes).toHaveLength(100_000);
});
