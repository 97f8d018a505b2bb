import { suggest } from "../plans/nearest.ts";
import { describeValue, quote } from "../plans/wording.ts";
import { InputError } from "../protocol/errors.ts";

const TEXT = ["text", (value: unknown) => typeof value === "string"] as const;
const FLAG = ["true or false", (value: unknown) => typeof value === "boolean"] as const;
const COUNT = [
  "a whole number, 0 or more",
  (value: unknown) => value === Infinity || (Number.isInteger(value) && Number(value) >= 0),
] as const;
/** These have checks of their own. */
const ANYTHING = ["anything", () => true] as const;

const RUN = {
  signal: ["an AbortSignal", (value: unknown) => value instanceof AbortSignal],
  budget: ANYTHING,
  onDelta: ["a function", (value: unknown) => typeof value === "function"],
} as const;
const RESUME = { ...RUN, plan: ANYTHING, force: FLAG };

const OPTIONS = {
  start: { ...RUN, input: ANYTHING, source: TEXT },
  check: { source: TEXT },
  import: { source: TEXT },
  resume: RESUME,
  approve: { ...RESUME, call: TEXT, feedback: TEXT },
  reject: { ...RESUME, call: TEXT, feedback: TEXT },
  fork: { ...RESUME, from: TEXT, prompt: TEXT, model: TEXT, args: ANYTHING, output: ANYTHING },
  prune: { olderThanMs: COUNT, keep: COUNT },
  runs: { prefix: TEXT, limit: COUNT },
  events: { from: COUNT, follow: FLAG },
};

type Rules = Readonly<Record<string, readonly [wanted: string, fits: (value: unknown) => boolean]>>;

/** A misspelt option must not pass for an absent one: without `call`, an approval covers every call in doubt. */
export function checkOptions(method: keyof typeof OPTIONS, options: object = {}): void {
  const rules: Rules = OPTIONS[method];
  for (const [name, value] of Object.entries(options) as [string, unknown][]) {
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule)
      throw new InputError(method, [
        `there is no option ${quote(name)}. ${suggest(name, Object.keys(rules))}`,
      ]);
    const [wanted, fits] = rule;
    if (value !== undefined && !fits(value))
      throw new InputError(method, [`${quote(name)} must be ${wanted}, not ${describeValue(value)}.`]);
  }
}
