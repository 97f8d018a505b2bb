import { expect, test } from "vitest";
import { resolveReferences } from "../../src/plans/references.ts";
import type { Json } from "../../src/protocol/json.ts";

const values: Record<string, Json> = {
  $input: "hello",
  spec: { files: [{ name: "a.ts" }], quoted: { $from: "$input" } },
  skipped: null,
};
const resolve = (args: Json) => resolveReferences(args, (from) => values[from]!);

test("references are replaced at any depth, whole or by path", () => {
  expect(resolve({ a: [{ $from: "$input" }, 1], b: { $from: "spec", path: "files.0.name" } })).toEqual({
    a: ["hello", 1],
    b: "a.ts",
  });
});

test("an output that looks like a reference stays data", () => {
  expect(resolve({ $from: "spec", path: "quoted" })).toEqual({ $from: "$input" });
});

test("any path into a skipped node's output gives null", () => {
  expect(resolve({ $from: "skipped", path: "a.b" })).toBeNull();
});

test.each([
  ["file", 'it has "files", "quoted"'],
  ["files.3", '"files" is a list of 1'],
  ["files.length", '"files" is a list of 1'],
  ["constructor", 'it has "files", "quoted"'],
  ["files.0.name.x", '"files.0.name" is the text "a.ts"'],
])("the missing path %s is an error that says what is there", (path, found) => {
  expect(() => resolve({ $from: "spec", path })).toThrow(
    expect.objectContaining({
      code: "bad_reference",
      message: `The output of "spec" has no "${path}": ${found}.`,
    }),
  );
});
