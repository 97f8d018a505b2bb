import { explore, simulate } from "troupe/testing";
import { describe, expect, test } from "vitest";
import { bugs } from "./bugs/index.js";
import { failure } from "./support.js";

describe.each(bugs)("$name", ({ scenario, twin, symptom }) => {
  test("hides from the calm run, is found within 1,000 runs, and replays by its seed and by its choices", async () => {
    await simulate(scenario, { choices: [] });
    const { seed, choices, message } = await failure(explore(scenario));
    expect(message).toContain(symptom);
    await expect(simulate(scenario, { seed })).rejects.toThrow(symptom);
    await expect(simulate(scenario, { seed, choices })).rejects.toThrow(symptom);
  });

  test("raises no alarm once it is fixed", async () => {
    await expect(explore(twin, { runs: 100 })).resolves.toMatchObject({ runs: 100 });
  });
});

test("shrinking leaves a crowd of bystanders out of the schedule", async () => {
  const { scenario } = bugs.find(({ name }) => name.includes("99 writers"));
  const { schedule } = await failure(explore(scenario));
  expect(new Set(schedule.join().match(/writer(\(\d+\))?/g)).size).toBe(1);
});
