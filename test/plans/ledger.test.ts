import fc from "fast-check";
import { expect, test } from "vitest";
import { buildGraph } from "../../src/plans/graph.ts";
import { Ledger } from "../../src/plans/ledger.ts";

const SIZE = 6;
const anyEdges = fc.array(fc.array(fc.nat(SIZE), { maxLength: 2 }), { minLength: SIZE, maxLength: SIZE });
const anyDeeds = fc.array(
  fc.record({
    node: fc.nat(SIZE - 1),
    op: fc.constantFrom("read", "read", "append", "append", "update"),
    turn: fc.nat(9),
  }),
  { maxLength: 30, size: "max" },
);

test("a read that carries on from an earlier one gives what folding every write would", () => {
  fc.assert(
    fc.property(anyEdges, anyDeeds, (edges, deeds) => {
      const nodes = edges.map((picks, at) => ({
        node_id: `n${at}`,
        tool: "t",
        depends_on: at === 0 ? [] : [...new Set(picks.map((pick) => `n${pick % at}`))],
      }));
      const ledger = new Ledger(buildGraph({ nodes }), []);
      deeds.forEach(({ node, op, turn }, at) => {
        const node_id = `n${node}`;
        const change = op === "append" ? { op, items: [at] } : { op, value: [at] };
        if (op === "read")
          expect(ledger.readAs(node_id, "e")).toEqual(ledger.read("e", ledger.sightOf(node_id)));
        else ledger.add({ node_id, attempt: 1, order: [turn, at], entry: "e", change });
      });
    }),
    { seed: 1, numRuns: 500 },
  );
});
