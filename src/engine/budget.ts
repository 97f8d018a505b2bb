import { suggest } from "../plans/nearest.ts";
import { Problems } from "../plans/problems.ts";
import { mergeBudgets } from "../plans/spending.ts";
import { toJson } from "../plans/json-value.ts";
import { quote } from "../plans/wording.ts";
import type { Budget } from "../protocol/budget.ts";
import { budgetSchema } from "../protocol/schemas.ts";
import type { Prepared } from "./prepare.ts";

/** Checks a new budget, which is to be laid over the `standing` one, against the plan that it is for. */
export function readBudget(
  given: unknown,
  standing: Budget,
  { plan, unpriced }: Prepared,
  source: string,
): Budget | undefined {
  if (given === undefined && unpriced.size === 0) return undefined;
  const problems = new Problems(source);
  const parsed = given === undefined ? undefined : problems.parse(budgetSchema, given, "the budget");
  const budget = parsed && (toJson(parsed, "The budget") as Budget);
  const { usd, nodes = {} } = mergeBudgets(standing, budget ?? {});
  const ids = budget?.nodes ? plan.nodes.map(({ node_id }) => node_id) : [];
  for (const id of Object.keys(budget?.nodes ?? {})) {
    if (!ids.includes(id))
      problems.add(`the budget names the unknown node ${quote(id)}. ${suggest(id, ids)}`);
  }
  for (const { node_id, budget: own } of plan.nodes) {
    const model = unpriced.get(node_id);
    if (model === undefined || (usd ?? nodes[node_id]?.usd ?? own?.usd) === undefined) continue;
    problems.add(
      `node ${quote(node_id)} has a cap in dollars, but its model ${quote(model)} has no prices. Give the model "prices", or cap tokens.`,
    );
    break;
  }
  problems.throwIfAny();
  return budget;
}
