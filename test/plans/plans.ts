import fc from "fast-check";
import { checkPlan, type KnownNames } from "../../src/plans/check.ts";
import { InputError } from "../../src/protocol/errors.ts";
import type { Plan } from "../../src/protocol/plan.ts";

export const SEEDED = { seed: 7, numRuns: 300 };

export const KNOWN: KnownNames = {
  roles: ["coder", "reviewer"],
  models: ["general", "coding"],
  tools: ["count"],
  patterns: ["debate"],
};

export const planOf = <Node>(nodes: readonly Node[]) => ({ task_id: "t", root_task: "Do it", nodes });

export const agent = (node_id: unknown, fields = {}) => ({
  node_id,
  agent_role: "coder",
  description: "Write it",
  ...fields,
});

export const tool = <Id>(node_id: Id, fields = {}) => ({ node_id, tool: "count", ...fields });

export const check = (...nodes: unknown[]) => checkPlan(planOf(nodes), KNOWN, "plan.yaml");

export function problemsOf(action: () => unknown): readonly string[] {
  try {
    action();
  } catch (error) {
    if (error instanceof InputError) return error.problems;
    throw error;
  }
  return [];
}

export const chain = (length: number, fields = (_at: number) => ({})) =>
  Array.from({ length }, (_, at) =>
    tool(`n${at}`, { depends_on: at > 0 ? [`n${at - 1}`] : [], ...fields(at) }),
  );

/** Plans without a cycle, written in any order. */
export const anyPlan: fc.Arbitrary<Plan> = fc
  .array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 80, size: "max" })
  .map((picks) =>
    picks.map((list, at) =>
      tool(`n${at}`, { depends_on: at === 0 ? [] : [...new Set(list.map((pick) => `n${pick % at}`))] }),
    ),
  )
  .chain((nodes) => fc.shuffledSubarray(nodes, { minLength: nodes.length }))
  .map(planOf);
