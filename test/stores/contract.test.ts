import { describe, expect, onTestFinished, test } from "vitest";
import { decodeAll, Encoder } from "../../src/stores/codec.ts";
import { MemoryStore } from "../../src/stores/memory.ts";
import { SqliteStore } from "../../src/stores/sqlite.ts";
import { scratchFile } from "../engine/support.ts";

const HEADING = { task_id: "t", root_task: "Do it", started_at: 1 };

const appendOf = (run_id, seq, fields = {}) => ({
  run_id,
  epoch: 1,
  owner: "me",
  chunk: { seq, count: 1, events: `[${seq}]`, texts: [] },
  status: "running",
  timestamp: seq,
  heading: seq === 1 ? HEADING : undefined,
  ...fields,
});

const entryOf = (payload) => ({
  type: "tool:result",
  payload,
  timestamp: 1,
  parent: 0,
  node_id: "a",
  attempt: 1,
});
const seqsOf = ({ chunks }) => chunks.map(({ seq }) => seq);

describe.each([
  ["memory", () => new MemoryStore()],
  ["SQLite", () => new SqliteStore(scratchFile())],
])("the %s store", (_, create) => {
  function open() {
    const store = create();
    onTestFinished(() => store.close());
    return store;
  }

  test("gives back a run from any chunk on, with its latest status", () => {
    const store = open();
    store.commit([appendOf("a", 1), appendOf("a", 2), appendOf("a", 3, { status: "failed" })]);
    expect(store.read("a", 1).run).toEqual({
      run_id: "a",
      ...HEADING,
      status: "failed",
      updated_at: 3,
      owner: "me",
    });
    expect([2, 4].map((seq) => seqsOf(store.read("a", seq)))).toEqual([[2, 3], []]);
    expect([store.read("b", 1), store.claim("b", "me", () => {})]).toEqual([undefined, undefined]);
  });

  test("fences out a writer that has been replaced", () => {
    const store = open();
    store.commit([appendOf("a", 1)]);
    const epoch = store.claim("a", "you", () => {});
    expect(store.commit([appendOf("a", 2), appendOf("a", 2, { epoch })])).toEqual([false, true]);
    expect(store.read("a", 1).run.owner).toBe("you");
  });

  test("leaves the writer in place when a claim is refused", () => {
    const store = open();
    store.commit([appendOf("a", 1)]);
    expect(() => store.claim("a", "you", () => expect.unreachable("busy"))).toThrow("busy");
    expect(store.commit([appendOf("a", 2)])).toEqual([true]);
  });

  test("refuses a repeat or a gap, and commits the rest of their group", () => {
    const store = open();
    const group = [appendOf("a", 1), appendOf("a", 1), appendOf("a", 3), appendOf("b", 2), appendOf("a", 2)];
    expect(store.commit(group)).toEqual([true, false, false, false, true]);
    expect(seqsOf(store.read("a", 1))).toEqual([1, 2]);
  });

  test("lists runs newest first, by a prefix that is no pattern", () => {
    const store = open();
    store.commit(["ab", "ba", "ac"].map((id) => appendOf(id, 1)));
    const idsOf = (prefix, limit) => store.list(prefix, limit).map(({ run_id }) => run_id);
    expect([idsOf("", Infinity), idsOf("a", 9), idsOf("", 1), idsOf("%", 9)]).toEqual([
      ["ac", "ba", "ab"],
      ["ac", "ab"],
      ["ac"],
      [],
    ]);
  });

  test.each(["a\0b", "\ud800 alone", "\u00010", "\u00020", "登录 🎭"])(
    "keeps %j exactly, short or long",
    (text) => {
      const store = open();
      const entries = [text, text.repeat(10_000)].flatMap((output) => [
        entryOf({ output }),
        entryOf({ output: { [output]: [output] } }),
        entryOf({ messages: [{ role: "user", content: [output] }] }),
      ]);
      const heading = { ...HEADING, root_task: text };
      store.commit([appendOf("a", 1, { heading, chunk: new Encoder([]).encode(1, entries) })]);
      const { run, chunks } = store.read("a", 1);
      expect([run.root_task, decodeAll(chunks)]).toEqual([text, entries]);
    },
  );

  test("holds a long value once, also when another writer carries on", () => {
    const store = open();
    const output = "long ".repeat(10_000);
    const entries = [
      entryOf({ output }),
      entryOf({ messages: [{ role: "user", content: ["Read: ", output] }] }),
    ];
    store.commit([appendOf("a", 1, { chunk: new Encoder([]).encode(1, entries) })]);
    store.commit([appendOf("a", 3, { chunk: new Encoder(store.read("a", 1).chunks).encode(3, entries) })]);
    const { chunks } = store.read("a", 1);
    expect(JSON.stringify(chunks).length).toBeLessThan(1.1 * output.length);
    expect(decodeAll(chunks)).toEqual([...entries, ...entries]);
  });
});
