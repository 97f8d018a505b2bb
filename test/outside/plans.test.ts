import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { BUILT_IN_ROLES } from "../../src/engine/roles.ts";
import { checkPlan } from "../../src/plans/check.ts";
import { buildGraph } from "../../src/plans/graph.ts";
import { parseDocument } from "../../src/plans/parse.ts";

const read = (path: string) => readFileSync(new URL(`../../../shared/data/${path}`, import.meta.url), "utf8");

const known = {
  roles: BUILT_IN_ROLES.map((role) => role.name),
  models: ["deepseek-r1", "deepseek-v3", "deepseek-coder"],
  tools: ["work"],
  patterns: [],
};

test("the auth-module plan passes unchanged, as JSON or YAML, however it was saved", () => {
  const json = read("plans/auth-module.json");
  const plan: unknown = JSON.parse(json);
  for (const [source, text] of Object.entries({ "plan.json": json, "plan.yaml": stringify(plan) })) {
    for (const saved of [text, `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
      expect(checkPlan(parseDocument(saved, source), known, source).plan).toStrictEqual(plan);
    }
  }
});

test.each(["blast", "bwa", "montage", "rnaseq", "sarek"])("the %s workflow is put in order", (name) => {
  const tasks = JSON.parse(read(`workflows/${name}.json`)) as { id: string; parents: string[] }[];
  const nodes = tasks
    .map(({ id, parents }) => ({ node_id: id, tool: "work", depends_on: parents }))
    .reverse();
  const graph = buildGraph(checkPlan({ task_id: name, root_task: name, nodes }, known, name).plan);
  expect(graph.nodes).toHaveLength(tasks.length);
  const precedes = (parent: string, id: string) => graph.index.get(parent)! < graph.index.get(id)!;
  expect(tasks.filter(({ id, parents }) => !parents.every((parent) => precedes(parent, id)))).toEqual([]);
});
