// What a paused run waits for: answers, or a higher cap.
import { formatCount, quoteAll } from "../../plans/wording.ts";
import type { Json } from "../../protocol/json.ts";
import type { ApprovalKind, RunResult } from "../../protocol/result.ts";
import { capsReached, type ReachedCap } from "../caps.ts";
import type { RunView } from "../run-view.ts";
import { counted, dollars } from "./amounts.ts";
import type { Paint } from "./paint.ts";
import { jsonText, oneLine, printable } from "./text.ts";

const MOST_NODES_NAMED = 5;
const ASKS: Readonly<Record<ApprovalKind, string>> = {
  start: "asks to start",
  output: "asks to hand on this output",
  tool: "asks to call a tool",
  question: "asks",
};

/** A subject is shown whole, since an answer holds for exactly that. */
export function approvalsOf({ approvals }: RunResult, paint: Paint): string {
  if (approvals.length === 0) return "";
  return [
    paint("yellow", "Waiting for approval:"),
    ...approvals.map(
      ({ id, node_id, kind, subject }) =>
        `  ${oneLine(id)}  ${oneLine(node_id)} ${ASKS[kind]}:\n${quoted(subject)}`,
    ),
  ].join("\n");
}

export function doubtsOf({ in_doubt }: RunResult, paint: Paint): string {
  if (in_doubt.length === 0) return "";
  return [
    paint("yellow", "In doubt: cut short, so it may or may not have had its effect."),
    ...in_doubt.map(({ id, tool, args }) => `  ${oneLine(id)}  ${oneLine(tool)} ${jsonText(args)}`),
  ].join("\n");
}

export function shortfallOf({ over_budget }: RunResult, view: RunView, paint: Paint): string {
  if (over_budget.length === 0) return "";
  const nodes = oneLine(quoteAll(over_budget, MOST_NODES_NAMED));
  return [
    paint("yellow", `Over budget: what is left cannot cover the next call of ${nodes}.`),
    ...capsReached(over_budget, view).map(capLine),
  ].join("\n");
}

function capLine({ node_id, unit, cap, spent }: ReachedCap): string {
  const share =
    unit === "usd" ? `${dollars(spent)} of $${cap}` : `${formatCount(spent)} of ${counted(cap, "token")}`;
  return `  ${node_id === undefined ? "The run" : oneLine(node_id)} has spent ${share}.`;
}

/** The bar keeps a model's text from passing for another question, or for a hint. */
function quoted(subject: Json): string {
  const text = typeof subject === "string" ? printable(subject).trimEnd() : jsonText(subject, 2);
  return text.replace(/^/gm, "    │ ");
}
