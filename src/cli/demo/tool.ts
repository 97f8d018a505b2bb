import { createContext, runInContext } from "node:vm";
import { z } from "zod";
import { defineTool } from "../../engine/define.ts";
import { messageOf } from "../../protocol/errors.ts";

/** `node:vm` is no sandbox. It will do here, where the only code is the demo's own script. */
export const runExamples = defineTool({
  name: "run_examples",
  description: "Load JavaScript source, and give the value of each expression or what it throws.",
  effect: "pure",
  module: import.meta.url,
  input: z.object({ source: z.string(), expressions: z.array(z.string()) }),
  run({ source, expressions }) {
    const context = createContext();
    runInContext(source, context);
    const outcomeOf = (expression: string) => {
      try {
        return `is ${JSON.stringify(runInContext(expression, context))}`;
      } catch (error) {
        return `throws: ${messageOf(error)}`;
      }
    };
    return expressions.map((expression) => `${expression} ${outcomeOf(expression)}`).join("\n");
  },
});
