/* oxlint-disable typescript/no-useless-default-assignment -- the default is what types a recipe */
import { expectTypeOf } from "vitest";
import { z } from "zod";
import { createEngine, definePattern, definePlan, defineTool, type Json } from "../../src/index.ts";

const count = defineTool({
  name: "count",
  description: "Add one to the total",
  effect: "idempotent",
  run: (_args, step) => step.board.update("total", (n = 0) => n + 1),
});

const greet = defineTool({
  name: "greet",
  description: "Greet someone",
  input: z.object({ name: z.string() }),
  async run(args, step) {
    expectTypeOf(args).toEqualTypeOf<{ name: string }>();
    expectTypeOf(await step.board.update("total", (n = 0) => n + 1)).toEqualTypeOf<number>();
    expectTypeOf(await step.board.update("names", (all: string[] = []) => [...all, args.name])).toEqualTypeOf<
      string[]
    >();
    expectTypeOf(await step.board.get<number>("total")).toEqualTypeOf<number | undefined>();
    // @ts-expect-error: the entry may not exist yet
    await step.board.update<number>("total", (n) => n + 1);
    // @ts-expect-error: no such type of message
    await step.send({ type: "gossip", payload: null });
  },
});

const twice = definePattern({
  name: "twice",
  run: (args: { name: string }, step) => step.scope("first", (own) => own.tool<string>("greet", args)),
});

// @ts-expect-error: no such effect
defineTool({ name: "bad", description: "", effect: "twice", run: () => 1 });

const engine = await createEngine({ store: "memory", tools: [count, greet], patterns: [twice] });
const plan = definePlan({ task_id: "t", root_task: "Do it" })
  .agent("code", { agent_role: "coder", description: "Write it" })
  .agent("review", {
    agent_role: "reviewer",
    description: "Judge it",
    depends_on: ["code"],
    output_schema: z.object({ approved: z.boolean() }),
  })
  .tool("count", { tool: count, writes: ["total"] });

// Each output's type follows from its node, however the result is reached.
const { nodes } = await engine.run(plan);
expectTypeOf(nodes.code.output).toEqualTypeOf<string | null>();
expectTypeOf(nodes.review.output).toEqualTypeOf<{ approved: boolean } | null>();
expectTypeOf(nodes.count.output).toEqualTypeOf<Json>();
expectTypeOf((await (await engine.start(plan)).result).nodes).toEqualTypeOf<typeof nodes>();
// @ts-expect-error: no such node
expectTypeOf(nodes.reveiw);

// A plain object is a plan too.
const plain = await engine.run({
  task_id: "t",
  root_task: "Do it",
  nodes: [{ node_id: "a", tool: "count" }],
});
expectTypeOf(plain.nodes.a?.output).toEqualTypeOf<unknown>();
