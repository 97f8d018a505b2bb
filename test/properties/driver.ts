// Plays a plot as a patient user would, until its run has ended.
import assert from "node:assert/strict";
import { createEngine } from "troupe";
import { simulate } from "troupe/testing";
import { eventsOf } from "../engine/support.ts";
import { castOf, newWitness } from "./cast.ts";

export const EVERY_FAULT = {
  delay: true,
  actorCrash: true,
  threadDeath: true,
  processCrash: true,
  model: true,
  store: true,
  tool: true,
};

const MOST_RESUMES = 200;

/** Runs a scenario on a fresh engine. With no seed it is the calm run. */
export async function staged(plot, { seed, faults = EVERY_FAULT }, scenario) {
  const witness = newWitness();
  const { model, ...cast } = castOf(witness);
  const { value, trace_hash } = await simulate(
    async (system) => {
      const engine = await createEngine({
        system,
        ...cast,
        model: { ...model, max_in_flight: plot.inFlight },
      });
      return scenario(new Driver(plot, engine, witness));
    },
    { threads: plot.threads, ...(seed === undefined ? { choices: [] } : { seed, faults }) },
  );
  return { ...value, trace_hash };
}

/** Every marked result is replayed. Of the others a sample is, to save time. */
export const play = (plot, schedule = {}) =>
  staged(plot, schedule, async (driver) =>
    driver.inspect(await driver.run(schedule.interruption), { replays: (schedule.seed ?? 0) % 4 === 0 }),
  );

class Driver {
  #plot;
  #witness;
  #current;

  constructor(plot, engine, witness) {
    this.#plot = plot;
    this.#witness = witness;
    this.engine = engine;
    witness.cap = plot.budget ?? Infinity;
  }

  async run(interruption) {
    const { plan, budget } = this.#plot;
    const start = () => this.engine.start(plan, { budget: budget && { tokens: budget } });
    const [result] = await Promise.all([this.begin(start), interruption && this.#interrupt(interruption)]);
    return result;
  }

  /** A failed commit may or may not have left the new run in the store. */
  async begin(start) {
    const known = new Set((await this.engine.runs()).map(({ run_id }) => run_id));
    for (;;) {
      const result = await this.#follow(start);
      if (result) return this.finish(result);
      const stored = (await this.engine.runs()).find(({ run_id }) => !known.has(run_id));
      if (stored) return this.finish(await this.engine.show(stored.run_id));
    }
  }

  async finish(result) {
    for (let resumes = 0; result.status === "paused" || result.status === "running"; resumes++) {
      assert(resumes < MOST_RESUMES, "The run never ends.");
      const stopped = result;
      result = (await this.#follow(() => this.#unblock(stopped))) ?? (await this.engine.show(result.run_id));
    }
    return result;
  }

  /** All that there is to know of a run that has ended. */
  async inspect(result, { replays = true } = {}) {
    const { engine } = this;
    return {
      plan: this.#plot.plan,
      result,
      witness: this.#witness,
      leftovers: await this.#leftovers(),
      events: await eventsOf(engine, result.run_id),
      shown: await engine.show(result.run_id),
      divergence: replays || result.order_dependent ? (await engine.replay(result.run_id)).divergence : null,
    };
  }

  /** Undefined when the store failed, or a cancel had just taken the run. */
  async #follow(open) {
    try {
      this.#current = await open();
      return await this.#current.result;
    } catch (error) {
      if (error.code === "run_busy") await this.engine.system.sleep(100);
      else if (error.code !== "store_failed") throw error;
    }
  }

  #unblock({ run_id, status, in_doubt: [doubt], approvals: [approval], over_budget }) {
    const { engine } = this;
    const { verdict } = this.#plot;
    if (status === "running") return engine.resume(run_id);
    if (over_budget.length > 0)
      return engine.resume(run_id, { budget: { tokens: (this.#witness.cap *= 2) } });
    if (doubt) return engine.approve(run_id, { call: doubt.id });
    if (approval && verdict === "reject") return engine.reject(run_id, { call: approval.id });
    if (approval)
      return engine.approve(run_id, { call: approval.id, feedback: verdict === "comment" ? "Good." : "" });
    return engine.resume(run_id);
  }

  async #interrupt({ verb, ms, exchanges }) {
    await this.engine.system.sleep(ms);
    for (let left = exchanges; left > 0; left--) await this.engine.runs();
    await this.#current?.[verb]().catch((error) => assert.match(error.code, /^(store_failed|run_busy)$/));
  }

  async #leftovers() {
    const { system } = this.engine;
    await system.sleep(5000);
    const stats = await system.stats();
    const sum = (field) => stats.reduce((total, thread) => total + thread[field], 0);
    return { actors: sum("actors"), queued: sum("queued") };
  }
}
