import fc from "fast-check";
import { expect, test } from "vitest";
import { extractJson } from "../../src/models/extract-json.ts";

const F = "```";
const fenced = (body: string, language = "json") => `${F}${language}\n${body}\n${F}`;

test.each([
  ["\uFEFF 42 ", 42],
  [`Here:\n${fenced('"yes"')}`, "yes"],
  [`Here:\r\n${F}JSON\r\n[1]\r\n${F}\r\n`, [1]],
  [`${F}json\n{"a":1}`, { a: 1 }],
  ['As [1] and [the docs](url) say of {name}, it is {"a":"}"}. Done.', { a: "}" }],
  [fenced(JSON.stringify({ code: fenced("[1]") })), { code: fenced("[1]") }],
  [`${fenced('{"draft":true}')}\nOr better:\n${fenced('{"a":1}')}`, { a: 1 }],
  [`${fenced('f({"long":"argument"})', "ts")}\nSo: {"a":1}`, { a: 1 }],
  [`In [0, 1) we get\n${fenced('{"a":1}', "")}`, { a: 1 }],
])("the value in %j is found", (text, value) => {
  expect(extractJson(text)).toEqual({ value });
});

test.each([
  "",
  "No JSON here.",
  '{"a": {"b": 1}, "c": ',
  '{"a": {"b": 1},}',
  '{a: {"b": 1}}',
  '{ // note\n "a": [1] }',
  '{"a": 1}, "b": {"c": 2}}',
  '{"a": 1}, "b": 2',
  '"a": {"b": 1}, "c": 2}',
  '"a": {"b": 1}}',
  `{"doc": "see\n${fenced('{"a":1}')}"}`,
  `For example ${fenced('{"a":1}')} and mine is {"a": [`,
  `See [1].\n${fenced('{"a": [1], ')}`,
])("%j is a problem, and no part of it passes for the value", (text) => {
  expect(extractJson(text)).toEqual({ problem: expect.any(String) });
});

test("any value survives a fence and prose", () => {
  fc.assert(
    fc.property(fc.json(), (json) => {
      expect(extractJson(`Sure:\n${fenced(json)}\nAnything else?`)).toEqual({ value: JSON.parse(json) });
    }),
  );
});

test("no object that is cut off yields a value", () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(), (object, at) => {
      const json = JSON.stringify(object, null, 1);
      expect(extractJson(`${F}json\n${json.slice(0, at % json.length)}`)).toHaveProperty("problem");
    }),
  );
});

// Quadratic work on any of these would outlast the test's timeout many times over.
test.each(["{", "[ ", "}", "[x]", '{"a"}', '"', "`", `${F}\n`, `${F}\n"`, '{},"', "\n", '" ', `[1${F}`])(
  "half a million of %j are read to the end",
  (unit) => {
    expect(extractJson(`${F}\n"${unit.repeat(500_000)}`)).toBeDefined();
    expect(extractJson(`x ${unit.repeat(500_000)}`)).toBeDefined();
  },
);
