import type { output, ZodType } from "zod";
import type { Step } from "../protocol/step.ts";
import type { Pattern, Tool } from "../protocol/tool.ts";

type Typed<Kind, Args, Output> = Omit<Kind, "input" | "run"> & {
  readonly run: (args: Args, step: Step) => Output | Promise<Output>;
};

/** Types a tool: its arguments follow from `input`, or from how `run` declares them. */
export function defineTool<Schema extends ZodType, Output>(
  tool: Typed<Tool, output<Schema>, Output> & { readonly input: Schema },
): Tool<output<Schema>, Output>;
export function defineTool<Args = Record<string, unknown>, Output = unknown>(
  tool: Typed<Tool, Args, Output> & { readonly input?: undefined },
): Tool<Args, Output>;
export function defineTool(tool: Tool): Tool {
  return tool;
}

export function definePattern<Schema extends ZodType, Output>(
  pattern: Typed<Pattern, output<Schema>, Output> & { readonly input: Schema },
): Pattern<output<Schema>, Output>;
export function definePattern<Args = Record<string, unknown>, Output = unknown>(
  pattern: Typed<Pattern, Args, Output> & { readonly input?: undefined },
): Pattern<Args, Output>;
export function definePattern(pattern: Pattern): Pattern {
  return pattern;
}
