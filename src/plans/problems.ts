import { z } from "zod";
import { InputError } from "../protocol/errors.ts";
import { suggest } from "./nearest.ts";
import { describeValue, formatCount, formatPath, quote, type Path } from "./wording.ts";

const MAX_LISTED = 20;

/** Gathers all that is wrong with one input, so that its author can mend it in one go. */
export class Problems {
  readonly #source: string;
  readonly #listed: string[] = [];
  #count = 0;

  constructor(source: string) {
    this.#source = source;
  }

  /** A sentence that is costly to write, such as one with a suggestion, can wait to see if it is listed. */
  add(problem: string | (() => string)): void {
    if (++this.#count <= MAX_LISTED) this.#listed.push(typeof problem === "string" ? problem : problem());
  }

  /**
   * Parses `value`, or adds a sentence for each of zod's issues and gives undefined. `owner` starts each
   * sentence, as in `node "a"`, and `at` is where `value` lies within it. A schema's own messages should read
   * on from a field's name: "must be a URL".
   */
  parse<T>(schema: z.ZodType<T>, value: unknown, owner: string, at: Path = []): T | undefined {
    // Any option slows zod down, so only a faulty value is parsed with ours.
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const { error = result.error } = schema.safeParse(value, { error: complain });
    this.#addIssues(error.issues, owner, at);
    return undefined;
  }

  toError(): InputError {
    const unlisted = this.#count - this.#listed.length;
    const rest = unlisted > 0 ? [`and ${formatCount(unlisted)} more.`] : [];
    return new InputError(this.#source, [...this.#listed, ...rest]);
  }

  throwIfAny(): void {
    if (this.#count > 0) throw this.toError();
  }

  #addIssues(issues: readonly z.core.$ZodIssue[], owner: string, at: Path): void {
    for (const issue of issues) {
      const path = [...at, ...issue.path];
      const subject = path.length > 0 ? `${owner}: ${quote(formatPath(path))}` : owner;
      if (issue.code === "unrecognized_keys") {
        const fields = issue.message.split(FIELD_SEPARATOR).filter(Boolean);
        for (const key of issue.keys) {
          this.add(() => `${subject} has the unknown field ${quote(key)}. ${suggest(key, fields)}`);
        }
        continue;
      }
      const branch = issue.code === "invalid_union" ? intendedBranch(issue.errors) : undefined;
      if (branch) this.#addIssues(branch, owner, path);
      else this.add(`${subject} ${issue.message}${/[.?]$/.test(issue.message) ? "" : "."}`);
    }
  }
}

/** Parses `value`, or throws an InputError that says all that is wrong with it. */
export function parseInput<T>(schema: z.ZodType<T>, value: unknown, source: string, owner: string): T {
  const problems = new Problems(source);
  const parsed = problems.parse(schema, value, owner);
  problems.throwIfAny();
  return parsed as T;
}

const FIELD_SEPARATOR = "\n";

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: "text",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
  null: "null",
};

function complain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is missing. Add it";
  switch (issue.code) {
    case "unrecognized_keys":
      // Only now is the schema at hand, and the message is the one way to pass its fields on.
      return issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape).join(FIELD_SEPARATOR) : "";
    case "invalid_type":
      return `must be ${typeName(issue.expected)}, not ${describeValue(issue.input)}`;
    case "invalid_value":
      return notAmong(issue.values, issue.input);
    case "invalid_union":
      return notInUnion(issue.errors, issue.input);
    case "too_small":
      if (issue.origin !== "number" && issue.minimum === 1) return "must not be empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${amount(issue.minimum, issue.origin)}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "less than"} ${amount(issue.maximum, issue.origin)}`;
    case "invalid_format":
      return `must be a valid ${issue.format}, not ${describeValue(issue.input)}`;
    default:
      return "is not valid";
  }
}

function typeName(type: string): string {
  return TYPE_NAMES[type] ?? `a ${type}`;
}

function amount(bound: number | bigint, origin: string): string {
  const unit = origin === "string" ? " characters long" : origin === "array" ? " items long" : "";
  return `${bound}${unit}`;
}

function notAmong(values: readonly unknown[], input: unknown): string {
  const names = values.map(String);
  if (typeof input === "string") return `cannot be ${quote(input)}. ${suggest(input, names)}`;
  return `must be ${names.map(quote).join(" or ")}, not ${describeValue(input)}`;
}

type Branches = readonly (readonly z.core.$ZodIssue[])[];

function notInUnion(branches: Branches, input: unknown): string {
  const choices = branches.flat().flatMap((issue) => {
    if (issue.code === "invalid_value") return issue.values.map((value) => quote(String(value)));
    return issue.code === "invalid_type" ? [typeName(issue.expected)] : [];
  });
  if (choices.length === 0) return "fits none of its allowed forms";
  return `must be ${[...new Set(choices)].join(" or ")}, not ${describeValue(input)}`;
}

/** Of the branches that take this type of value at all, the one with the least to complain of. */
function intendedBranch(branches: Branches): readonly z.core.$ZodIssue[] | undefined {
  const refusesOutright = ({ code, path }: z.core.$ZodIssue) =>
    path.length === 0 && (code === "invalid_type" || code === "invalid_value");
  return branches.filter((issues) => !issues.some(refusesOutright)).sort((a, b) => a.length - b.length)[0];
}
