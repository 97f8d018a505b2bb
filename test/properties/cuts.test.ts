import { test } from "vitest";
import { range } from "../engine/support.ts";
import { staged } from "./driver.ts";
import { plots, schedules } from "./plots.ts";
import { expectCalmResult, expectSoundResume } from "./promises.ts";
import { PATIENT, search } from "./search.ts";

/** The archive as a crash after its first `count` events would have left it. */
function cut({ chunks, ...archive }, count) {
  const rows = chunks.flatMap(({ events }) => JSON.parse(events)).slice(0, count);
  const texts = chunks.flatMap((chunk) => chunk.texts);
  return { ...archive, chunks: [{ seq: 1, count, events: JSON.stringify(rows), texts }] };
}

const narrowPlots = plots.filter(({ plan }) => plan.nodes.length < 10);

test("a journal that is cut at any event resumes to the same result", PATIENT, () =>
  search("Cuts", { usual: 250, share: 0.03 }, [narrowPlots, schedules], async (given, { seed }) => {
    const plot = { ...given, budget: undefined };
    const whole = await staged(plot, { seed, faults: {} }, async (driver) => {
      const result = await driver.run();
      return { ...(await driver.inspect(result)), archive: await driver.engine.export(result.run_id) };
    });
    for (const since of range(whole.events.length).map((at) => at + 1)) {
      const resumed = await staged(plot, { seed: seed + since, faults: {} }, async (driver) =>
        driver.inspect(await driver.finish(await driver.engine.import(cut(whole.archive, since)))),
      );
      expectSoundResume({ ...resumed, since });
      expectCalmResult(resumed, whole);
    }
    return whole.events.length;
  }),
);
