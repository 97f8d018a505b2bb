import { describe, expect, test } from "vitest";
import { call, each, outcomeOf, outcomeOfCode, planOf, range, toolOf } from "./support.ts";

/** A node that may write the entry "x", and does so after `ms`. */
const writer = (write, ms = 0, fields = {}) => ({
  writes: ["x"],
  code: async (step) => (await step.sleep(ms), write(step.board, step)),
  ...fields,
});

test("a node sees its ancestors' writes and outputs, and a sibling's only when it reads live", async () => {
  const look = async (board) => [
    await board.get("x"),
    await board.get("a"),
    await board.get("x", { live: true }),
  ];
  const { nodes, order_dependent } = await outcomeOfCode({
    a: writer(async (board) => (await board.set("x", 1), "output")),
    child: { code: () => null, depends_on: ["a"] },
    grandchild: writer(look, 0, { depends_on: ["child"] }),
    sibling: writer(look, 100),
  });
  expect(each(nodes, "output")).toMatchObject({ grandchild: [1, "output", 1], sibling: [null, null, 1] });
  expect(order_dependent).toBe(true);
});

test("a node may write only its own entries and those that it was granted", async () => {
  const { nodes, board } = await outcomeOfCode({
    a: ({ board }) => board.set("a/notes", 1),
    b: ({ board }) => board.set("a/notes", 2),
    c: ({ board }) => board.update("x", () => 3),
  });
  expect([nodes.b.error.code, nodes.c.error.code, board]).toEqual([
    "not_granted",
    "not_granted",
    { "a/notes": 1 },
  ]);
});

test("of two parallel sets the later fails and names the other, while a descendant may overwrite", async () => {
  const { nodes, board } = await outcomeOfCode({
    a: writer((board) => board.set("x", "a")),
    b: writer((board) => board.set("x", "b"), 10),
    c: writer((board) => board.set("x", "c"), 20, { depends_on: ["a"] }),
  });
  expect(nodes.b.error).toEqual({
    code: "board_conflict",
    message: expect.stringContaining('node "a" changed it'),
  });
  expect(board).toEqual({ x: "c" });
});

test("changing a value that was read changes nothing on the board", async () => {
  const { board } = await outcomeOfCode({
    a: writer(async (board) => (await board.set("x", [1]), (await board.get("x")).push(2))),
  });
  expect(board).toEqual({ x: [1] });
});

describe("edits", () => {
  test("in parallel merge, unless they touch the same field", async () => {
    const editor = (recipe, ms) => writer((board) => board.edit("x", recipe), ms, { depends_on: ["a"] });
    const { nodes, board } = await outcomeOfCode({
      a: writer((board) => board.set("x", { files: { old: 0 } })),
      b: editor((draft) => (draft.files.b = 1), 10),
      c: editor((draft) => (draft.files.old = undefined), 20),
      d: editor((draft) => (draft.files.b = 2), 30),
    });
    expect([board, nodes.d.error.code]).toEqual([{ x: { files: { b: 1 } } }, "board_conflict"]);
  });

  test("from one node's parallel scopes build on each other, whichever came first", async () => {
    const after = (ms, recipe) => async (own) => (await own.sleep(ms), own.board.edit("a", recipe));
    const { board } = await outcomeOfCode({
      a: (step) =>
        Promise.all([
          step.scope(
            "late",
            after(20, (draft) => (draft.inner.n = 2)),
          ),
          step.scope(
            "early",
            after(10, (draft) => (draft.inner = { n: 1 })),
          ),
        ]),
    });
    expect(board).toEqual({ a: { inner: { n: 2 } } });
  });

  test("may be async, and leave the caller's own objects unfrozen", async () => {
    const own = { n: 1 };
    const { board } = await outcomeOfCode({
      a: ({ board }) => board.edit("a", async (draft) => (await Promise.resolve(), (draft.own = own))),
    });
    expect([board, Object.isFrozen(own)]).toEqual([{ a: { own } }, false]);
  });

  test("start from nothing for an entry that only shares its name with a node", async () => {
    const { board } = await outcomeOfCode({
      x: () => ({ inner: { n: 1 } }),
      b: writer((board) => board.edit("x", (draft) => ((draft.inner ??= {}).m = 2)), 0, {
        depends_on: ["x"],
      }),
    });
    expect(board).toEqual({ x: { inner: { m: 2 } } });
  });

  test("that cannot be applied fail their node, and the run keeps its result", async () => {
    const value = { constructor: { n: 1 } };
    const { nodes, board } = await outcomeOfCode({
      a: writer(
        async (board) => (await board.set("x", value), board.edit("x", (draft) => (draft.constructor.n = 2))),
      ),
    });
    expect([nodes.a.error.code, JSON.stringify(board.x)]).toEqual(["board_conflict", JSON.stringify(value)]);
  });
});

test.each(range(8))("increments, appends and unions come out in plan order (seed %i)", async (seed) => {
  const add = toolOf("add", async ({ n }, step) => {
    await step.sleep(10 * (await step.random()));
    await step.board.increment("sum", n / 10);
    await step.board.union("kinds", [{ odd: n % 2 }]);
    await Promise.all(
      ["a", "b"].map((name) => step.scope(name, ({ board }) => board.append("log", n + name))),
    );
  });
  const plan = planOf(
    ...[1, 2, 3].map((n) => call(`n${n}`, "add", { args: { n }, writes: ["sum", "kinds", "log"] })),
  );
  expect(await outcomeOf(plan, { tools: [add], seed })).toMatchObject({
    board: {
      sum: 0.1 + 0.2 + 0.3,
      kinds: [{ odd: 1 }, { odd: 0 }],
      log: ["1a", "1b", "2a", "2b", "3a", "3b"],
    },
    order_dependent: false,
  });
});

test("an increment of a list is refused", async () => {
  const { nodes } = await outcomeOfCode({
    a: writer(async (board) => (await board.append("x", 1), board.increment("x"))),
  });
  expect(nodes.a.error.message).toContain("not a number");
});

describe("updates", () => {
  test("from 1,000 parallel nodes all count, and each recipe runs once", async () => {
    let recipes = 0;
    const count = toolOf("count", (_, step) => step.board.update("total", (n = 0) => (recipes++, n + 1)));
    const plan = planOf(...range(1000).map((at) => call(`n${at}`, "count", { writes: ["total"] })));
    const { board, order_dependent } = await outcomeOf(plan, { tools: [count] });
    expect([board.total, recipes, order_dependent]).toEqual([1000, 1000, true]);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("No."))],
    ["never returns", () => new Promise(() => {})],
  ])("go on after a recipe that %s", async (_, recipe) => {
    const { nodes, board } = await outcomeOfCode({
      a: writer((board) => board.update("x", recipe), 0, { timeout_sec: 1 }),
      b: writer((board) => board.update("x", (n = 0) => n + 1), 10),
    });
    expect([nodes.a.status, board]).toEqual(["failed", { x: 1 }]);
  });
});

describe("the scopes of one node", () => {
  const update = (board) => board.update("x", (list = []) => [...list, 1]);
  const append = (board) => board.append("x", 1);
  const get = (board) => board.get("x");
  const marks = async (code) => (await outcomeOfCode({ a: { writes: ["x"], code } })).order_dependent;
  const inScope = (step, work) => step.scope("part", ({ board }) => work(board));

  test.each([
    ["two updates", update, update, true],
    ["a read and then an append", get, append, true],
    ["an append and then a read", append, get, true],
    ["two appends", append, append, false],
    ["two reads", get, get, false],
  ])(
    "mark the result by whether timing shows in %s, and only if they overlap",
    async (_, first, second, marked) => {
      expect(await marks((step) => Promise.all([inScope(step, first), inScope(step, second)]))).toBe(marked);
      expect(await marks(async (step) => [await inScope(step, first), await inScope(step, second)])).toBe(
        false,
      );
    },
  );
});
