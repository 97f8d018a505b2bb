import { isDeepStrictEqual } from "node:util";
import { buildGraph } from "../../plans/graph.ts";
import type { Json } from "../../protocol/json.ts";
import type { Plan } from "../../protocol/plan.ts";
import type { Ending } from "./rehearsal.ts";
import type { Place } from "./report.ts";

export interface Comparison {
  /** Where two results differ for no reason but the order of messages, in plan order. */
  readonly places: readonly Place[];
  /** Nodes that had another reason to differ. */
  readonly byChance: readonly string[];
}

export function compare(plan: Plan, ours: Ending, theirs: Ending): Comparison {
  const both = [ours, theirs];
  const differs = (place: Place) => !isDeepStrictEqual(valueAt(place, ours), valueAt(place, theirs));
  const writes = both.flatMap(({ events }) => events.filter((event) => event.type === "board:write"));
  const entries = new Set(both.flatMap(({ result }) => Object.keys(result.board)));
  const board = [...entries].map((name): Place => ({ kind: "board", name })).filter(differs);
  const wrote = (id: string, { name }: Place) =>
    writes.some(({ node_id, payload }) => node_id === id && payload.entry === name);

  const gamblers = new Set(both.flatMap(gamblersIn));
  const places: Place[] = [];
  const byChance: string[] = [];
  const excused = new Set<string>();
  for (const { node_id: name, depends_on = [] } of buildGraph(plan).nodes) {
    const own = (["status", "output"] as const).map((kind) => ({ kind, name })).find(differs);
    if (depends_on.some((id) => excused.has(id))) excused.add(name);
    else if (gamblers.has(name) && (own || board.some((entry) => wrote(name, entry)))) {
      byChance.push(name);
      excused.add(name);
    } else if (own) places.push(own);
  }
  places.push(...board.filter((entry) => ![...excused].some((id) => wrote(id, entry))));
  return { places, byChance };
}

export function valueAt({ kind, name }: Place, { result }: Ending): Json {
  if (kind === "board") return result.board[name] ?? null;
  const { status, output, error } = result.nodes[name]!;
  if (kind === "output") return output as Json;
  return status === "failed" ? `failed (${error?.code})` : status;
}

/** The nodes that used the time, a random number or the run's id, which all vary from seed to seed. */
function gamblersIn({ result: { run_id }, events }: Ending): string[] {
  const gambles = events.filter(({ type, payload }) => {
    if (type === "step:result") return payload.kind === "now" || payload.kind === "random";
    if (type === "tool:use") return showsItsRun(payload.args, run_id);
    if (type === "tool:result") return "output" in payload && showsItsRun(payload.output, run_id);
    return type === "board:write" && showsItsRun(payload.change, run_id);
  });
  return gambles.flatMap(({ node_id }) => node_id ?? []);
}

/** A step's key holds the run's id, and a message from the inbox holds the time when it was sent. */
function showsItsRun(value: unknown, runId: string): boolean {
  const text = JSON.stringify(value);
  return text.includes(runId) || /"timestamp":[\d.]+,"correlation_id"/.test(text);
}
