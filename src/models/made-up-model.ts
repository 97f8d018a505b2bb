import type { Completion, ModelAdapter, ModelRequest, ToolCall } from "../protocol/model.ts";
import { logUniform, type Random, seededRandom } from "../runtime/random.ts";
import { madeUpText, madeUpValue, seedOf } from "./made-up-value.ts";
import { compileSchema } from "../plans/output-schema.ts";
import { TroupeError } from "../protocol/errors.ts";
import type { JsonSchema } from "../protocol/json.ts";

const MOST_TOOL_CALLS = 3;

/** Varied enough that nodes overtake each other, and too short to use up a node's time. */
export function madeUpDelayMs(random: Random): number {
  return Math.round(logUniform(random, 1, 100));
}

/** Stands in for a server in a simulation. Only the time that it takes is left to chance. */
export function madeUpModel(id: string, random: Random): ModelAdapter {
  return {
    id: `scripted:${id}`,
    async complete(request, { sleep, onDelta }) {
      await sleep(madeUpDelayMs(random));
      const answer = answerTo(request);
      if (answer.content !== "") onDelta?.({ kind: "content", text: answer.content });
      return answer;
    },
  };
}

/** The caller is left out of the seed, since its run's id and its attempt vary with the schedule. */
function answerTo(request: ModelRequest): Completion {
  const { model, messages, tools, temperature, output_schema } = request;
  const seed = seedOf([model, messages, tools, temperature, output_schema]);
  const rest = { reasoning: "", usage: null };
  if (tools.length > 0 && !messages.some(({ role }) => role === "tool"))
    return { ...rest, content: "", tool_calls: callsFor(request, seed), finish_reason: "tool_calls" };
  const content = output_schema ? jsonFor(output_schema, seed) : madeUpText(seed);
  return { ...rest, content, tool_calls: [], finish_reason: "stop" };
}

function callsFor({ tools }: ModelRequest, seed: number): ToolCall[] {
  const random = seededRandom(seed, 0);
  return tools
    .map((tool) => ({ tool, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .slice(0, MOST_TOOL_CALLS)
    .map(({ tool: { name, parameters } }, index) => ({
      id: `call_${index}`,
      name,
      arguments: JSON.stringify(madeUpValue(parameters, seedOf([seed, name]), 0.5)),
    }));
}

function jsonFor(schema: JsonSchema, seed: number): string {
  const value = madeUpValue(schema, seed);
  if (compileSchema(schema)(value) === undefined) return JSON.stringify(value);
  throw new TroupeError(
    "cannot_make_up",
    'No answer could be made up that fits its output_schema. Give the hard field some "examples".',
  );
}
