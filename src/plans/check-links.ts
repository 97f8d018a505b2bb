import { RUN_INPUT, type PlanNode } from "../protocol/plan.ts";
import { referenceSchema } from "../protocol/schemas.ts";
import { findCycles, findStrayReads } from "./graph-faults.ts";
import { buildGraph } from "./graph.ts";
import { suggest } from "./nearest.ts";
import type { Problems } from "./problems.ts";
import type { Entry } from "./read-plan.ts";
import { listReferences } from "./references.ts";
import { formatCount, quote } from "./wording.ts";

const MAX_CYCLE_SHOWN = 30;

/** A reference to a node that is not a direct dependency. */
interface FarRead {
  readonly owner: string;
  readonly reader: string;
  readonly source: string;
}

/** Checks how nodes name each other: their ids, their dependencies and their references. */
export function checkLinks(entries: readonly Entry[], problems: Problems): void {
  const index = indexIds(entries, problems);
  const othersThan = (id: string | undefined) => [...index.keys()].filter((other) => other !== id);
  let sound = index.size === entries.length && entries.every(({ node }) => node !== undefined);

  const dependencies = entries.map(({ id, owner, node }) =>
    (node?.depends_on ?? []).flatMap((name) => {
      const dependency = index.get(name);
      if (dependency !== undefined) return dependency;
      sound = false;
      problems.add(
        () => `${owner} depends on the unknown node ${quote(name)}. ${suggest(name, othersThan(id))}`,
      );
      return [];
    }),
  );
  for (const cycle of findCycles(dependencies)) {
    sound = false;
    problems.add(() => describeCycle(cycle.map((at) => entries[at]!.id!)));
  }

  const farReads: FarRead[] = [];
  for (const { owner, node } of entries) {
    if (!node) continue;
    for (const source of farSources(node, owner, problems)) {
      if (index.has(source)) farReads.push({ owner, reader: node.node_id, source });
      else {
        const mend = () => suggest(source, [RUN_INPUT, ...othersThan(node.node_id)]);
        problems.add(() => `${owner} has a "$from" with the unknown node ${quote(source)}. ${mend()}`);
      }
    }
  }
  // Ancestry means nothing until the graph is whole.
  if (sound && farReads.length > 0) checkAncestry(entries, farReads, problems);
}

function indexIds(entries: readonly Entry[], problems: Problems): Map<string, number> {
  const index = new Map<string, number>();
  entries.forEach(({ id, owner }, at) => {
    if (id === undefined) return;
    const first = index.get(id);
    if (first === undefined) index.set(id, at);
    else problems.add(`${owner} is repeated: nodes ${first + 1} and ${at + 1} have this id. Rename one.`);
  });
  return index;
}

function describeCycle(ids: readonly string[]): string {
  const first = quote(ids[0]!);
  if (ids.length === 1) return `node ${first} depends on itself, a cycle. Take it out of its "depends_on".`;
  const shown = ids.slice(0, MAX_CYCLE_SHOWN);
  if (ids.length > shown.length) shown.push(`(${formatCount(ids.length - shown.length)} more)`);
  const path = [...shown, ids[0]].join(" -> ");
  return `node ${first} is on a cycle, in which each depends on the next: ${path}. Remove one of these dependencies.`;
}

/** Checks the form of a node's references, and gives their sources other than the input and its dependencies. */
function farSources(node: PlanNode, owner: string, problems: Problems): Iterable<string> {
  if (!("args" in node) || node.args === undefined) return [];
  const sources = new Set<string>();
  for (const { written, at } of listReferences(node.args, ["args"])) {
    const reference = problems.parse(referenceSchema, written, owner, at);
    if (!reference) continue;
    // The plan is the checker's own copy, so a numeric id can become text in place.
    Object.assign(written, reference);
    sources.add(reference.$from);
  }
  sources.delete(RUN_INPUT);
  node.depends_on?.forEach((id) => sources.delete(id));
  return sources;
}

function checkAncestry(entries: readonly Entry[], farReads: readonly FarRead[], problems: Problems): void {
  const graph = buildGraph({ nodes: entries.map(({ node }) => node!) });
  const reads = farReads.map((named) => ({
    named,
    reader: graph.index.get(named.reader)!,
    source: graph.index.get(named.source)!,
  }));
  for (const { named } of findStrayReads(graph, reads)) {
    const mend =
      named.source === named.reader ? "A node cannot read its own output" : 'Add it to "depends_on"';
    problems.add(
      `${named.owner} has a "$from" with ${quote(named.source)}, which is not an ancestor. ${mend}.`,
    );
  }
}
