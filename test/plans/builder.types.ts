import { expectTypeOf } from "vitest";
import { z } from "zod";
import { definePlan } from "../../src/plans/builder.ts";
import type { Json } from "../../src/protocol/json.ts";
import type { PlanInput } from "../../src/protocol/plan.ts";

declare function outputsOf<Outputs>(plan: PlanInput<Outputs>): Outputs;
declare const someId: string;

const heading = { task_id: "t", root_task: "Do it" };
const coder = { agent_role: "coder", description: "Write it" };

const plan = definePlan(heading)
  .agent("spec", { ...coder, output_schema: z.object({ size: z.string().transform(Number) }) })
  .agent("code", { ...coder, depends_on: ["spec"] })
  .agent("raw", { ...coder, output_schema: { type: "object", required: ["a"] } })
  .tool("count", { tool: "count", depends_on: ["spec", "code"], args: { $from: "spec", path: "size" } })
  .tool("total", { tool: { name: "total", run: () => 1 }, output_schema: z.number() })
  .pattern("argue", { pattern: "debate", depends_on: [] });

// Each output's type follows from its node.
expectTypeOf(outputsOf(plan)).toEqualTypeOf<{
  spec: { size: number };
  code: string;
  raw: Json;
  count: Json;
  total: number;
  argue: Json;
}>();
expectTypeOf(plan).toExtend<PlanInput>();

// @ts-expect-error: no such node
plan.tool("next", { tool: "count", depends_on: ["spec", "spek"] });
// @ts-expect-error: a node cannot depend on itself
plan.tool("next", { tool: "count", depends_on: ["next"] });
// @ts-expect-error: the first node has nothing to depend on
definePlan(heading).tool("first", { tool: "count", depends_on: ["spec"] });
// @ts-expect-error: the id is taken
plan.agent("spec", coder);
// @ts-expect-error: an agent needs a role
plan.agent("next", { description: "Write it" });
// @ts-expect-error: a misspelt field
plan.agent("next", { ...coder, timeout: 1 });

// Computed ids work in a loop.
let chain = definePlan(heading).tool("n0", { tool: "count" });
for (let n = 1; n < 3; n++) chain = chain.tool(`n${n}`, { tool: "count", depends_on: [`n${n - 1}`] });
let fan = definePlan(heading);
for (const id of [someId]) fan = fan.agent(id, coder);
fan.tool("join", { tool: "count", depends_on: [someId].map((id) => id) });

// Literal ids keep their types, and stay taken, beside computed ones.
const mixed = plan
  .agent(someId, coder)
  .agent(someId, coder)
  .tool("last", { tool: "count", depends_on: ["any"] });
expectTypeOf(outputsOf(mixed).total).toEqualTypeOf<number>();
// @ts-expect-error: the id is taken
mixed.agent("spec", coder);

const dated = z.object({ due: z.iso.date().transform((text) => new Date(text)) });
expectTypeOf(outputsOf(definePlan(heading).agent("a", { ...coder, output_schema: dated })).a).toEqualTypeOf<{
  due: string;
}>();
