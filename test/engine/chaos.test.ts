import fc from "fast-check";
import { expect, test } from "vitest";
import { agent, call, eventsOf, ofType, planOf, promptOf, simulated, toolOf } from "./support.ts";

/** Set CHAOS_RUNS, and CHAOS_SEED, to search further. */
const SEARCH = { numRuns: Number(process.env.CHAOS_RUNS ?? 40), seed: Number(process.env.CHAOS_SEED ?? 7) };
const THREADS = 3;
const writes = ["total", "sum", "log", "doc"];

const anyPlan = fc
  .array(fc.record({ isAgent: fc.boolean(), ms: fc.nat(120), after: fc.array(fc.nat(), { maxLength: 2 }) }), {
    minLength: 1,
    maxLength: 8,
  })
  .chain((nodes) =>
    // A crowd of agents makes the run wide, which puts some on other threads than their orchestrator.
    fc.constantFrom(0, 0, 20).map((crowd) =>
      planOf(
        ...Array.from({ length: crowd }, (_, at) => agent(`crowd${at}`, { writes })),
        ...nodes.map(({ isAgent, ms, after }, at) => {
          const fields = { writes, depends_on: at === 0 ? [] : after.map((pick) => `n${pick % at}`) };
          return isAgent ? agent(`n${at}`, fields) : call(`n${at}`, "work", { ...fields, args: { ms } });
        }),
      ),
    ),
  );

/** After a wait, and then a number of exchanges, so that a kill also lands between the steps of one instant. */
const anyKills = fc.array(
  fc.record({
    ms: fc.constantFrom(0, 0, 10, 30, 50),
    exchanges: fc.nat(12),
    thread: fc.integer({ min: 1, max: THREADS }),
  }),
  { minLength: 1, maxLength: 6 },
);

function play(plan, kills, seed) {
  const repeated = [];
  let journal;
  /** Notes a call that is being made although the store holds its end. */
  async function expectNew({ run_id, node_id }, type, allowed) {
    const ends = ofType(await journal(run_id), type).filter((event) => event.node_id === node_id);
    if (ends.filter(({ payload }) => payload.tool !== "work").length > allowed)
      repeated.push([node_id, type]);
  }
  const effect = toolOf("effect", (_, step) => expectNew(step, "tool:result", 0), { effect: "idempotent" });
  const work = toolOf("work", async ({ ms }, step) => {
    const { board, node_id } = step;
    await board.update("total", (n = 0) => n + 1);
    await step.tool("effect");
    await step.sleep(ms);
    await step.scope("sum", (own) => own.board.increment("sum", ms));
    await board.append("log", node_id);
    await board.edit("doc", (draft) => (draft[node_id] = (draft[node_id] ?? 0) + 1));
    await step.send({ type: "context_response", payload: node_id });
    return board.get("log");
  });
  async function script(request) {
    const turn = request.messages.filter(({ role }) => role === "assistant").length;
    await expectNew(request.caller, "llm:completion", turn);
    const tool_calls = [{ name: "work", arguments: { ms: 20 } }];
    return turn === 0 ? { tool_calls, delay_ms: 30 } : `I read ${promptOf(request).length} characters.`;
  }

  const options = {
    script,
    seed,
    threads: THREADS,
    tools: [work, effect],
    roles: [{ name: "coder", tools: ["work"] }],
  };
  return simulated({ ...options, limits: { max_in_flight: 8 } }, async ({ engine, system }) => {
    journal = (runId) => eventsOf(engine, runId);
    const running = engine.run(plan);
    for (const { ms, exchanges, thread } of kills) {
      if (ms > 0) await system.sleep(ms);
      for (let left = exchanges; left > 0; left--) await engine.runs();
      system.killThread(thread);
    }
    const { run_id, status, nodes, board, usage } = await running;
    const events = await journal(run_id);
    const by = (type) =>
      ofType(events, type)
        .map(({ node_id }) => node_id)
        .toSorted((a, b) => a.localeCompare(b));
    return {
      status,
      nodes,
      board,
      calls: usage.calls,
      repeated,
      starts: by("agent:dispatch"),
      messages: by("agent:message"),
    };
  });
}

test(
  "whatever threads die, a run gives the calm result, starts each node once and repeats no committed call",
  { timeout: 1500 * SEARCH.numRuns + 60_000 },
  () =>
    fc.assert(
      fc.asyncProperty(anyPlan, anyKills, fc.nat(), async (plan, kills, seed) => {
        const calm = await play(plan, [], 0);
        expect(calm).toMatchObject({
          status: "succeeded",
          repeated: [],
          board: { total: plan.nodes.length },
        });
        expect(calm.starts).toHaveLength(plan.nodes.length);
        expect(await play(plan, kills, seed)).toEqual(calm);
      }),
      SEARCH,
    ),
);
