import { expect, test } from "vitest";
import { z } from "zod";
import { suggest } from "../../src/plans/nearest.ts";
import { parseInput } from "../../src/plans/problems.ts";
import { problemsOf } from "./plans.ts";

test("any zod schema's issues become sentences with a mend", () => {
  const schema = z.strictObject({ models: z.record(z.string(), z.strictObject({ base_url: z.url() })) });
  const value = { models: { a: { baseUrl: "x" }, b: { base_url: "x" } } };
  expect(problemsOf(() => parseInput(schema, value, "troupe.config.json", "the configuration"))).toEqual([
    'the configuration: "models.a.base_url" is missing. Add it.',
    'the configuration: "models.a" has the unknown field "baseUrl". Did you mean "base_url"?',
    'the configuration: "models.b.base_url" must be a valid url, not the text "x".',
  ]);
});

test("a suggestion is a near name, or else a short list of the names", () => {
  const many = Array.from({ length: 1000 }, (_, n) => `n${n}`);
  expect(suggest("CODR", ["tester", "coder"])).toBe('Did you mean "coder"?');
  expect(suggest("wizard", many)).toMatch(/^Choose from "n0", .* and 980 more\.$/);
  expect(suggest("wizard", [])).toBe("None is defined.");
});
