import { expect, test, vi } from "vitest";
import { compileSchema } from "../../src/plans/output-schema.ts";
import type { Json, JsonSchema } from "../../src/protocol/json.ts";

test("faults name the field and what it must be", () => {
  const validate = compileSchema({
    type: "object",
    properties: { tags: { items: { enum: ["a", "b"] } }, name: { type: "string" } },
    required: ["name"],
    additionalProperties: false,
  });
  expect(validate({ name: "x" })).toBeUndefined();
  expect(validate({ tags: ["c"], extra: 1 })).toBe(
    'the value must have the field "name"; the value must not have the field "extra"; "tags[0]" must be one of ["a","b"]',
  );
});

test("many faults make a short text", () => {
  const faults = compileSchema({ items: { type: "string" } })(Array.from({ length: 1000 }, () => 0));
  expect(faults).toMatch(/^.{0,400}and 992 more$/);
});

test.each<[string, JsonSchema, Json, Json]>([
  [
    "draft-07",
    { $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "string" }] },
    ["a"],
    [1],
  ],
  [
    "2020-12",
    { $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: [{ const: 1 }] },
    [1],
    [2],
  ],
  ["an unlabelled draft-07 tuple", { items: [{ type: "string" }] }, ["a"], [1]],
  ["definitions", { definitions: { n: { type: "number" } }, $ref: "#/definitions/n" }, 1, "a"],
  ["recursion", { type: "array", items: { $ref: "#" } }, [[]], [[1]]],
  ["a format", { type: "string", format: "email" }, "a@example.com", "a"],
  ["an unknown format", { type: "string", format: "colour" }, "red", 1],
  ["a needless escape", { pattern: "^a\\-b$" }, "a-b", "ab"],
  ["a Unicode class", { pattern: "^\\p{L}+$" }, "登录", "1"],
  ["a decimal step", { multipleOf: 0.1 }, 0.3, 0.35],
  ["a field named like a method", { required: ["valueOf"] }, { valueOf: 1 }, {}],
  ["$async", { $async: true, type: "string" }, "a", 1],
])("a schema with %s works and prints nothing", (_, schema, good, bad) => {
  const warn = vi.spyOn(console, "warn");
  expect(compileSchema(schema)(good)).toBeUndefined();
  expect(compileSchema(schema)(bad)).toBeTypeOf("string");
  expect(warn).not.toHaveBeenCalled();
});

test("two schemas may share an $id", () => {
  expect(compileSchema({ $id: "urn:plan:answer", type: "string" })("a")).toBeUndefined();
  expect(compileSchema({ $id: "urn:plan:answer", type: "number" })(1)).toBeUndefined();
});

test("equal schemas share a validator until many others push it out", () => {
  const first = compileSchema({ const: "kept" });
  expect(compileSchema({ const: "kept" })).toBe(first);
  for (let n = 0; n < 300; n++) compileSchema({ const: n });
  expect(compileSchema({ const: "kept" })).not.toBe(first);
});
