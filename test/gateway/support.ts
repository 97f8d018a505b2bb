import { agent, eventsOf, ofType, planOf, range, simulated } from "../engine/support.ts";

export const DONE = { content: "Done", reasoning: "", tool_calls: [], finish_reason: "stop", usage: null };

export const agents = (count, fields = {}) => planOf(...range(count).map((at) => agent(`n${at}`, fields)));

export const refusal = (status, fields = {}) =>
  Object.assign(new Error(`Refused with ${status}.`), { status, retryable: true, billed: false, ...fields });

export const payloadsOf = (events, type) => ofType(events, type).map(({ payload }) => payload);

/**
 * Runs plans side by side, under virtual time, against a provider whose limits are unknown unless `settings` has them.
 * `serve` gets the adapter's options and the call: its `number`, when it came (`at`) and how many were `inFlight`.
 */
export function against(serve, plans, { settings, ...options } = {}) {
  const calls = [];
  let inFlight = 0;
  let elapsed;
  const complete = async ({ caller }, callOptions) => {
    const call = { ...caller, number: calls.length, at: elapsed(), inFlight: ++inFlight };
    calls.push(call);
    try {
      return { ...DONE, ...(await serve({ ...callOptions, ...call })) };
    } finally {
      inFlight--;
    }
  };
  return simulated({ model: { id: "stub", complete, ...settings }, ...options }, async (world) => {
    ({ elapsed } = world);
    const results = await Promise.all([plans].flat().map((plan) => world.engine.run(plan)));
    const statuses = [
      ...new Set(results.flatMap(({ nodes }) => Object.values(nodes).map(({ status }) => status))),
    ];
    const [{ run_id, nodes }] = results;
    const ms = elapsed();
    return { calls, statuses, nodes, ms, events: await eventsOf(world.engine, run_id) };
  });
}
