import fc from "fast-check";
import { expect, test } from "vitest";
import { toJson } from "../../src/plans/json-value.ts";
import { LIMITS } from "../../src/protocol/limits.ts";
import { SEEDED } from "./plans.ts";

const failure = (code: string, text: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(text) });

test("a copy equals what JSON gives back", () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "binary" }), (value) => {
      expect(toJson(value, "it")).toEqual(JSON.parse(JSON.stringify(value)));
    }),
    SEEDED,
  );
});

test("the length limit is exact for text without escapes", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const text = JSON.stringify(value);
      fc.pre(!text.includes("\\"));
      toJson(value, "it", text.length);
      expect(() => toJson(value, "it", text.length - 1)).toThrow(failure("too_large", "limit"));
    }),
    SEEDED,
  );
});

test("a copy shares nothing with its source, and a shared object is no cycle", () => {
  const shared = { list: [1] };
  const copy = toJson([shared, shared], "it");
  shared.list.push(2);
  expect(copy).toEqual([{ list: [1] }, { list: [1] }]);
});

test("undefined, dates, instances and -0 become what the journal would hold", () => {
  class Point {
    x = -0;
  }
  expect(toJson(undefined, "it")).toBeNull();
  expect(
    toJson({ gone: undefined, list: [undefined], at: new Date(0), point: new Point() }, "it"),
  ).toStrictEqual({
    list: [null],
    at: "1970-01-01T00:00:00.000Z",
    point: { x: 0 },
  });
});

test.each([
  ["a Map", new Map()],
  ["a Set", new Set()],
  ["a Uint8Array", Buffer.from("a")],
  ["a Float32Array", new Float32Array(1)],
  ["a function", () => {}],
  ["a Promise", Promise.resolve()],
  ["an Error", new Error("lost")],
  ["a bigint", 1n],
  ["a symbol", Symbol("s")],
  ["NaN", NaN],
  ["Infinity", Infinity],
])("%s is refused with its path", (found, value) => {
  expect(() => toJson({ a: [0, value] }, "The output")).toThrow(
    failure("not_json", `The output has ${found} at "a[1]"`),
  );
});

test("a cycle is refused", () => {
  const loop: Record<string, unknown> = {};
  loop.self = loop;
  expect(() => toJson(loop, "it")).toThrow(failure("not_json", 'a circular reference at "self"'));
});

test("nesting may reach its limit but not pass it", () => {
  const nested = (levels: number): unknown => JSON.parse("[".repeat(levels) + "]".repeat(levels));
  expect(toJson(nested(LIMITS.nesting), "it")).toEqual(nested(LIMITS.nesting));
  expect(() => toJson(nested(LIMITS.nesting + 1), "it")).toThrow(failure("too_large", "64 levels"));
});

test("a small value that unfolds into a huge one is refused", () => {
  let value: unknown = "x".repeat(1000);
  for (let level = 0; level < 50; level++) value = [value, value];
  expect(() => toJson(value, "it")).toThrow(failure("too_large", "16,777,216 characters"));
});

test("a key named __proto__ stays data", () => {
  const text = '{"__proto__":{"admin":true}}';
  const copy = toJson(JSON.parse(text), "it");
  expect(JSON.stringify(copy)).toBe(text);
  expect(Object.getPrototypeOf(copy)).toBe(Object.prototype);
});
