import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDocument } from "../../src/plans/parse.ts";
import { LIMITS } from "../../src/protocol/limits.ts";
import { problemsOf, SEEDED } from "./plans.ts";

test.each([
  ["plan.JSON", '\uFEFF{\r\n"任务": "登录\\n注册\\n"\r\n}'],
  ["plan.yml", "\uFEFF任务: |\r\n  登录\r\n  注册\r\n"],
])("%s may have a BOM, CRLF and Chinese", (source, text) => {
  expect(parseDocument(text, source)).toEqual({ 任务: "登录\n注册\n" });
});

test("valid JSON is never mistaken for a repeated key", () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      expect(parseDocument(text, "a.json")).toEqual(JSON.parse(text));
    }),
    SEEDED,
  );
});

test.each([
  ["a.json", '{\n  "a": 1\n  "b": 2\n}', "line 3, column 3: Expected ','"],
  ["a.json", '{\n  "a": [1,]\n}', 'line 2, column 11: "]" is not expected'],
  ["a.json", '{\n  "a": [', "line 2, column 9: the JSON ends too early"],
  ["a.json", "", "line 1, column 1: the JSON ends too early"],
  ["a.json", '{"a": {"b": 1},\n "b": 2, "a": 3}', 'line 2, column 10: the key "a" is repeated'],
  ["a.json", "[".repeat(1e6), "line 1, column 65: this is nested deeper than the limit of 64"],
  ["a.yaml", "a: 1\nb: 2\na: 3", 'line 3, column 1: the key "a" is repeated'],
  ["a.yaml", "a:\n\tb: 1", "line 2, column 1: Tabs"],
  ["a.yaml", "a: *nowhere", 'line 1, column 4: no finished anchor "nowhere"'],
  ["a.yaml", "a: &a [*a]", 'no finished anchor "a"'],
  ["a.yaml", "a: !important thing", "line 1, column 4: Unresolved tag"],
  ["a.yaml", "a: {{name}}", "put it in quotes"],
  ["a.yaml", "a: 1\n---\nb: 2", "line 2, column 1: a second YAML document"],
  ["a.yaml", "<<: 1", "Merge sources must be maps"],
  ["a.yaml", "a: .inf", 'Infinity at "a"'],
  ["a.yaml", "[".repeat(1e6), "nested deeper than the limit of 64"],
])("fault %# in %s is refused with its place", (source, text, problem) => {
  expect(problemsOf(() => parseDocument(text, source))).toEqual([expect.stringContaining(problem)]);
});

test("merge keys work, however many nodes use them", () => {
  const text = `base: &base { a: 1, b: 1 }\nlist:\n${"  - { <<: *base, b: 2 }\n".repeat(2000)}`;
  expect(parseDocument(text, "a.yaml")).toMatchObject({
    list: Array.from({ length: 2000 }, () => ({ a: 1, b: 2 })),
  });
});

test("numeric ids keep their spelling, and other numbers stay numbers", () => {
  const text =
    "task_id: 007\nnodes:\n  - { node_id: 1.10, depends_on: [1.1], args: { node_id: 1.10 } }\n---\n";
  expect(parseDocument(text, "a.yaml")).toEqual({
    task_id: "007",
    nodes: [{ node_id: "1.10", depends_on: ["1.1"], args: { node_id: 1.1 } }],
  });
});

test("an alias bomb is refused", () => {
  const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  expect(() => parseDocument(["a0: &a0 []", ...levels].join("\n"), "a.yaml")).toThrow(
    "aliases make the document",
  );
});

test("a file past the size limit is refused", () => {
  expect(() => parseDocument(" ".repeat(LIMITS.planBytes + 1), "a.yaml")).toThrow(
    "a.yaml: the file is larger",
  );
});
