import fc from "fast-check";
import { expect, test } from "vitest";
import { eventsOf } from "../engine/support.ts";
import { play, staged } from "./driver.ts";
import { describe, plots, schedules } from "./plots.ts";
import { expectCalmResult, expectSoundJournal } from "./promises.ts";
import { PATIENT, search } from "./search.ts";

const job = { label: "edited", deeds: [{ verb: "append" }, { verb: "get" }] };

/** The options of a fork, and the plan that a fresh run would need to do the same. */
function forkOf(plan, pick, edits) {
  const node = plan.nodes.at(-1 - (pick % plan.nodes.length));
  const from = node.node_id;
  if (!edits || !node.writes) return { options: { from }, plan };
  const [options, fields] = node.agent_role
    ? [{ from, prompt: describe(job) }, { description: describe(job) }]
    : [{ from, args: job }, { args: job }];
  const nodes = plan.nodes.map((other) => (other === node ? { ...node, ...fields } : other));
  return { options, plan: { ...plan, nodes } };
}

test("a fork gives what a fresh run would, and leaves its parent as it was", PATIENT, () =>
  search(
    "Forks",
    { usual: 60, share: 0.01 },
    [plots, schedules, fc.nat(3), fc.boolean()],
    async (given, { seed }, pick, edits) => {
      const plot = { ...given, budget: undefined };
      const { options, plan } = forkOf(plot.plan, pick, edits);
      const fork = await staged(plot, { seed }, async (driver) => {
        const { engine } = driver;
        const { run_id } = await driver.run();
        const before = await engine.export(run_id);
        const result = await driver.begin(() => engine.fork(run_id, options));
        expect(await engine.export(run_id)).toEqual(before);
        return { ...(await driver.inspect(result)), past: await eventsOf(engine, run_id) };
      });
      expectSoundJournal(fork);
      // What timing decided in the parent stays decided in the nodes that the fork reuses.
      if (!fork.past.some(({ payload }) => payload.order_dependent))
        expectCalmResult(fork, await play({ ...plot, plan }), [fork.past, fork.events]);
      return 1;
    },
  ),
);
