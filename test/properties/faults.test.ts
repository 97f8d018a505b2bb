import fc from "fast-check";
import { expect, test } from "vitest";
import { play } from "./driver.ts";
import { plots, schedules } from "./plots.ts";
import { expectCalmResult, expectSound } from "./promises.ts";
import { PATIENT, search } from "./search.ts";

const EACH_PLOT = 8;

test(
  "under any schedule and faults, a run keeps every promise and gives the calm result",
  PATIENT,
  async () => {
    const inputs = [plots, fc.array(schedules, { minLength: EACH_PLOT, maxLength: EACH_PLOT })];
    const tally = { runs: 0, compared: 0 };
    await search("Faults", { usual: 600, share: 1 }, inputs, async (plot, some) => {
      const calm = await play(plot);
      expectSound(calm);
      for (const schedule of some) {
        const run = await play(plot, schedule);
        expectSound(run);
        tally.runs++;
        if (expectCalmResult(run, calm)) tally.compared++;
      }
      return some.length;
    });
    expect(tally.compared, "runs that timing did not excuse").toBeGreaterThan(tally.runs / 3);
  },
);
