import { isInOrder, planOrder, type Edges, type Graph } from "./graph.ts";

/** Cycles that share no node, at least one if there is any. In each, a node depends on the next. */
export function findCycles(dependencies: Edges): number[][] {
  if (isInOrder(dependencies)) return [];
  const ordered = new Set(planOrder(dependencies));
  const visited = new Set(ordered);
  const cycles: number[][] = [];
  for (let start = 0; start < dependencies.length; start++) {
    const trail: number[] = [];
    let node = start;
    while (!visited.has(node)) {
      visited.add(node);
      trail.push(node);
      // A node that could not be ordered always waits for another such node.
      node = dependencies[node]!.find((dependency) => !ordered.has(dependency))!;
    }
    const entry = trail.indexOf(node);
    if (entry >= 0) cycles.push(trail.slice(entry));
  }
  return cycles;
}

/** One node's use of another's output. */
export interface Read {
  readonly reader: number;
  readonly source: number;
}

const SOURCES_PER_SWEEP = 32;

/**
 * The reads whose source is no ancestor of their reader. A `Lineage` for each reader would be quadratic on a
 * long chain that keeps reading its head, so each source gets a bit, and one sweep carries many downstream.
 */
export function findStrayReads<R extends Read>(graph: Graph, reads: readonly R[]): R[] {
  const bySource = new Map<number, R[]>();
  for (const read of reads) {
    const group = bySource.get(read.source);
    if (group) group.push(read);
    else bySource.set(read.source, [read]);
  }
  const sources = [...bySource.keys()].sort((a, b) => a - b);
  const reachedBy = new Int32Array(graph.nodes.length);
  const stray = new Set<R>();
  for (let start = 0; start < sources.length; start += SOURCES_PER_SWEEP) {
    const batch = sources.slice(start, start + SOURCES_PER_SWEEP);
    const groups = batch.map((source) => bySource.get(source)!);
    const last = groups.flat().reduce((latest, read) => Math.max(latest, read.reader), batch.at(-1)!);
    batch.forEach((source, bit) => (reachedBy[source] = 1 << bit));
    for (let node = batch[0]!; node <= last; node++) {
      for (const dependency of graph.dependencies[node]!) reachedBy[node]! |= reachedBy[dependency]!;
    }
    groups.forEach((group, bit) => {
      for (const read of group) {
        if (read.reader === read.source || !(reachedBy[read.reader]! & (1 << bit))) stray.add(read);
      }
    });
    reachedBy.fill(0, batch[0], last + 1);
  }
  return reads.filter((read) => stray.has(read));
}
