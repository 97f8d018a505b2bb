import type { Plan, PlanNode } from "../protocol/plan.ts";
import { NumberHeap } from "./number-heap.ts";

/** For each node, the numbers of its neighbours on one side. */
export type Edges = readonly (readonly number[])[];

/** A plan with its nodes numbered, so that every dependency has a smaller number than its dependent. */
export interface Graph {
  /** In plan order: topological, with ties in the order written. */
  readonly nodes: readonly PlanNode[];
  readonly index: ReadonlyMap<string, number>;
  /** Each list ascends. */
  readonly dependencies: Edges;
  /** Each list ascends. */
  readonly dependents: Edges;
}

/** The plan must have passed `checkPlan`. */
export function buildGraph(plan: Pick<Plan, "nodes">): Graph {
  const written = numbered(plan.nodes);
  const inOrder = isInOrder(written.dependencies);
  const graph = inOrder ? written : numbered(planOrder(written.dependencies).map((at) => plan.nodes[at]!));
  return { ...graph, dependents: reversed(graph.dependencies) };
}

function numbered(nodes: readonly PlanNode[]): Omit<Graph, "dependents"> {
  const index = new Map<string, number>();
  nodes.forEach((node, at) => index.set(node.node_id, at));
  const dependencies = nodes.map(({ depends_on = [] }) =>
    depends_on.map((id) => index.get(id)!).sort((a, b) => a - b),
  );
  return { nodes, index, dependencies };
}

function reversed(edges: Edges): Edges {
  const result = edges.map((): number[] => []);
  edges.forEach((targets, source) => targets.forEach((target) => result[target]!.push(source)));
  return result;
}

/** Most plans are written with each node after its dependencies, and need no sorting. */
export function isInOrder(dependencies: Edges): boolean {
  return dependencies.every((list, node) => list.every((dependency) => dependency < node));
}

/** Always takes the first node that is ready. Nodes on a cycle, or after one, are left out. */
export function planOrder(dependencies: Edges): number[] {
  const dependents = reversed(dependencies);
  const waiting = dependencies.map((list) => list.length);
  const ready = new NumberHeap();
  waiting.forEach((count, node) => {
    if (count === 0) ready.push(node);
  });
  const order: number[] = [];
  for (let node = ready.pop(); node !== undefined; node = ready.pop()) {
    order.push(node);
    for (const dependent of dependents[node]!) {
      if (--waiting[dependent]! === 0) ready.push(dependent);
    }
  }
  return order;
}

/** The ancestors of one node, found on demand. All questions together cost at most one walk. */
export class Lineage {
  readonly #dependencies: Edges;
  readonly #node: number;
  readonly #found = new Set<number>();
  /** Nodes whose dependencies are still to be read, negated so that the latest comes first. */
  readonly #frontier = new NumberHeap();

  constructor(graph: Graph, node: number) {
    this.#dependencies = graph.dependencies;
    this.#node = node;
    this.#frontier.push(-node);
  }

  /** Is `other` an ancestor? A node is not its own. */
  has(other: number): boolean {
    if (other >= this.#node) return false;
    if (includesSorted(this.#dependencies[this.#node]!, other)) return true;
    // Numbers fall along every path upward, so only a node after `other` can lead to it.
    while (!this.#found.has(other) && -(this.#frontier.peek() ?? Infinity) > other) {
      for (const dependency of this.#dependencies[-this.#frontier.pop()!]!) {
        if (this.#found.has(dependency)) continue;
        this.#found.add(dependency);
        this.#frontier.push(-dependency);
      }
    }
    return this.#found.has(other);
  }
}

function includesSorted(ascending: readonly number[], wanted: number): boolean {
  let low = 0;
  let high = ascending.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (ascending[middle]! < wanted) low = middle + 1;
    else high = middle;
  }
  return ascending[low] === wanted;
}
