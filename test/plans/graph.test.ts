import fc from "fast-check";
import { expect, test } from "vitest";
import { findStrayReads } from "../../src/plans/graph-faults.ts";
import { buildGraph, Lineage, type Graph } from "../../src/plans/graph.ts";
import { anyPlan, chain, planOf, SEEDED } from "./plans.ts";

function ancestorsOf(graph: Graph, node: number): Set<number> {
  const found = new Set(graph.dependencies[node]);
  for (const ancestor of found) graph.dependencies[ancestor]!.forEach((next) => found.add(next));
  return found;
}

test("plan order always takes the first written node that is ready", () => {
  fc.assert(
    fc.property(anyPlan, (plan) => {
      const done = new Set<string>();
      for (const node of buildGraph(plan).nodes) {
        const ready = plan.nodes.find(
          (n) => !done.has(n.node_id) && n.depends_on!.every((id) => done.has(id)),
        );
        expect(node).toBe(ready);
        done.add(node.node_id);
      }
      expect(done.size).toBe(plan.nodes.length);
    }),
    SEEDED,
  );
});

test("dependencies and dependents are the plan's edges, ascending", () => {
  fc.assert(
    fc.property(anyPlan, (plan) => {
      const { nodes, index, dependencies, dependents } = buildGraph(plan);
      const all = [...nodes.keys()];
      const needs = (a: number, b: number) => nodes[a]!.depends_on!.includes(nodes[b]!.node_id);
      expect(nodes.map((node) => index.get(node.node_id))).toEqual(all);
      expect(dependencies).toEqual(all.map((a) => all.filter((b) => needs(a, b))));
      expect(dependents).toEqual(all.map((a) => all.filter((b) => needs(b, a))));
    }),
    SEEDED,
  );
});

test("a lineage agrees with a full walk, in any order of questions", () => {
  fc.assert(
    fc.property(anyPlan, fc.nat(), fc.array(fc.nat(), { minLength: 40 }), (plan, pick, questions) => {
      const graph = buildGraph(plan);
      const node = pick % graph.nodes.length;
      const lineage = new Lineage(graph, node);
      const ancestors = ancestorsOf(graph, node);
      const others = questions.map((question) => question % graph.nodes.length);
      expect(others.map((other) => lineage.has(other))).toEqual(others.map((other) => ancestors.has(other)));
    }),
    SEEDED,
  );
});

test("a lineage walks only as far as it must, and only once", () => {
  const graph = buildGraph(planOf(chain(1000)));
  const walked = new Set<PropertyKey>();
  let reads = 0;
  const dependencies = new Proxy(graph.dependencies, {
    get: (lists, key) => (walked.add(key), reads++, lists[Number(key)]),
  });
  const lineage = new Lineage({ ...graph, dependencies }, 900);
  expect([lineage.has(950), lineage.has(899), lineage.has(897)]).toEqual([false, true, true]);
  expect(walked.size).toBe(3);
  for (let other = 0; other < 900; other++) lineage.has(other);
  expect(reads).toBeLessThan(2000);
});

test("stray reads are exactly those of a node that is no ancestor", () => {
  fc.assert(
    fc.property(anyPlan, fc.array(fc.tuple(fc.nat(), fc.nat()), { minLength: 100 }), (plan, pairs) => {
      const graph = buildGraph(plan);
      const size = graph.nodes.length;
      const reads = pairs.map(([reader, source]) => ({ reader: reader % size, source: source % size }));
      const stray = reads.filter(({ reader, source }) => !ancestorsOf(graph, reader).has(source));
      expect(findStrayReads(graph, reads)).toEqual(stray);
    }),
    SEEDED,
  );
});

test("a chain of 100,000 written backwards is ordered and walked", () => {
  const graph = buildGraph(planOf(chain(100_000).reverse()));
  expect(graph.index.get("n99999")).toBe(99_999);
  expect(new Lineage(graph, 99_999).has(0)).toBe(true);
});
