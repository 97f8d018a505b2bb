import { expect, test } from "vitest";
import { serveJournal } from "../../src/actors/journal.ts";
import { defineActor } from "../../src/runtime/actor.ts";
import { simulate } from "../../src/testing/simulate.ts";
import { MemoryStore } from "../../src/stores/memory.ts";

const appendOf = (run_id) => ({
  run_id,
  epoch: 1,
  chunk: { seq: 1, count: 1, events: "[]", texts: [] },
  status: "running",
  timestamp: 1,
  heading: { task_id: "t", root_task: "Do it", started_at: 1 },
});

/** `beforeCommit` sees each group on its way to the store. */
function withJournal(beforeCommit, scenario) {
  const store = new MemoryStore();
  const commit = store.commit.bind(store);
  store.commit = (group) => (beforeCommit(group), commit(group));
  return simulate((system) => {
    const journal = system.spawn(
      defineActor({ name: "journal", setup: (ctx) => serveJournal(ctx, "me", () => store) }),
    );
    return scenario((...ids) =>
      Promise.allSettled(ids.map((id) => system.ask(journal, "append", appendOf(id)))),
    );
  });
}

test("appends that arrive together share one commit", async () => {
  const sizes = [];
  await withJournal(
    (group) => sizes.push(group.length),
    (append) => append("a", "b", "c"),
  );
  expect(sizes).toEqual([3]);
});

test("a failed commit fails every append in it, and the journal goes on", async () => {
  const failForPairs = (group) => group.length === 2 && expect.unreachable("The disk is full.");
  const { value } = await withJournal(failForPairs, async (append) => [
    ...(await append("a", "b")),
    ...(await append("a")),
  ]);
  expect(value.map(({ status }) => status)).toEqual(["rejected", "rejected", "fulfilled"]);
});
