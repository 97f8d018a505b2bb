import { InvalidArgumentError, Option } from "commander";
import type { Budget, Cap } from "../protocol/budget.ts";
import { wholeNumber } from "./flags.ts";

type ByNode = ReadonlyMap<string, number>;

/** The journal keeps a run's caps, so a later command need not give these again. */
export interface BudgetFlags {
  readonly budgetTokens?: number;
  readonly budgetUsd?: number;
  readonly nodeTokens?: ByNode;
  readonly nodeUsd?: ByNode;
}

export const BUDGET_FLAGS: readonly Option[] = [
  new Option("--budget-tokens <count>", "the run's cap in tokens, in and out").argParser(wholeNumber(1)),
  new Option("--budget-usd <dollars>", "the run's cap in dollars").argParser(amount),
  new Option("--node-tokens <node=count>", "one node's cap; repeatable").argParser(byNode(wholeNumber(1))),
  new Option("--node-usd <node=dollars>", "the same in dollars").argParser(byNode(amount)),
];

/** Names only the caps that were given, since the others must stand. */
export function budgetFrom({
  budgetTokens,
  budgetUsd,
  nodeTokens,
  nodeUsd,
}: BudgetFlags): Budget | undefined {
  const ids = [...(nodeTokens?.keys() ?? []), ...(nodeUsd?.keys() ?? [])];
  const nodes = Object.fromEntries(ids.map((id) => [id, capOf(nodeTokens?.get(id), nodeUsd?.get(id))]));
  const budget = { ...capOf(budgetTokens, budgetUsd), ...(ids.length > 0 && { nodes }) };
  return Object.keys(budget).length > 0 ? budget : undefined;
}

function capOf(tokens: number | undefined, usd: number | undefined): Cap {
  return { ...(tokens !== undefined && { tokens }), ...(usd !== undefined && { usd }) };
}

function amount(text: string): number {
  if (/^\d{0,9}\.?\d{1,9}$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give an amount above 0, such as 0.05, with no dollar sign.");
}

function byNode(parse: (text: string) => number): (text: string, earlier: ByNode | undefined) => ByNode {
  return (text, earlier) => {
    const at = text.lastIndexOf("=");
    if (at < 1) throw new InvalidArgumentError('Give a node\'s id, "=" and its cap.');
    return new Map(earlier).set(text.slice(0, at), parse(text.slice(at + 1)));
  };
}
