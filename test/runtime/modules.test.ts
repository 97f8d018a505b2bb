import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { createSystem, defineActor } from "troupe/runtime";
import { afterAll, expect, test } from "vitest";
import { failure } from "./hosts.ts";
import { Counter as FromJavaScript } from "./modules/counter.js";
import { Counter as FromTypeScript } from "./modules/counter.ts";

const cwd = fileURLToPath(new URL("modules", import.meta.url));
const node = (...args) => promisify(execFile)(process.execPath, args, { cwd });

const system = await createSystem({ threads: 1 });
afterAll(() => system.close());

test("JavaScript and TypeScript modules run on a worker under vitest", async () => {
  expect(FromTypeScript.module).toMatch(/\.ts$/);
  expect(FromJavaScript.module).toMatch(/\.js$/);
  for (const Counter of [FromJavaScript, FromTypeScript]) {
    const counter = system.spawn(Counter, 1);
    system.tell(counter, "add", 2);
    expect([counter.thread, await system.ask(counter, "read")]).toEqual([1, 3]);
  }
});

const quietly = { stdout: "3\n", stderr: "" };

test("under plain node, a program runs, prints nothing of its own, and exits after close", async () => {
  expect(await node("count.js", "./counter.js")).toEqual(quietly);
});

test("under tsx, a TypeScript module does the same", async () => {
  expect(await node("--import", "tsx", "count.js", "./counter.ts")).toEqual(quietly);
});

const { CI, TROUPE_NEWER_NODE: newerNode = process.features.typescript ? process.execPath : undefined } =
  process.env;

test.skipIf(!newerNode && !CI)(
  "with the type stripping of Node 22 or later, named by TROUPE_NEWER_NODE, it does the same",
  async () => {
    const args = ["--no-warnings", "count.js", "./counter.ts"];
    expect(await promisify(execFile)(newerNode, args, { cwd })).toEqual(quietly);
  },
);

test("a module that starts a system gets a clear error, not a loop", async () => {
  expect(await node("starts-system.js")).toEqual({
    stdout: expect.stringContaining("imported a module that starts a system"),
    stderr: "",
  });
});

test("a definition that its module does not export is named, with the mend", async () => {
  const Hidden = defineActor({ ...FromJavaScript, name: "hidden" });
  const error = await failure(system.ask(system.spawn(Hidden, 1), "read"));
  expect(error.message).toMatch(/counter\.js exports no definition named "hidden"\. Export it/);
});

test("a module that is not there is named", async () => {
  const Lost = defineActor({ ...FromJavaScript, module: new URL("nowhere.js", import.meta.url).href });
  expect((await failure(system.ask(system.spawn(Lost, 1), "read"))).message).toContain("nowhere.js");
  expect((await failure(createSystem({ threads: 1, preload: [Lost.module] }))).message).toContain(
    "nowhere.js",
  );
});

test("an actor with no module stays on its parent's thread, and cannot be placed elsewhere", () => {
  const Closure = defineActor({ name: "closure", setup: () => ({}) });
  expect(system.spawn(Closure).thread).toBe(0);
  expect(() => system.spawn(Closure, undefined, { placement: "pool" })).toThrow("module: import.meta.url");
});
