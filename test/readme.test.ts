import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFile, served } from "./engine/support.ts";

const readme = readFileSync("README.md", "utf8");

/** Runs the README's snippet of that name in a project of its own. */
function runSnippet(name, edit = (code) => code) {
  const file = scratchFile(name);
  const project = dirname(file);
  mkdirSync(join(project, "node_modules"));
  symlinkSync(resolve("."), join(project, "node_modules/troupe"));
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  writeFileSync(file, edit(readme.split(`// ${name}\n`)[1].split("```")[0]));
  return new Promise((done) =>
    execFile(resolve("node_modules/.bin/tsx"), [file], { cwd: project }, (error, stdout, stderr) =>
      done({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

test("the first plan runs, prints the review and exits", async () => {
  const { config } = await served({
    nodes: { review: "It is sound." },
    default: "export const slugify = String;",
  });
  const outcome = await runSnippet("plan.ts", (code) =>
    code.replace("http://localhost:8080/v1", config.base_url),
  );
  expect(outcome).toEqual({ code: 0, stdout: "It is sound.\n", stderr: "" });
});

test("the race is found, with its seed and its schedule", async () => {
  const { code, stderr } = await runSnippet("race.ts");
  expect(code).toBe(1);
  expect(stderr).toMatch(/a deposit was lost[^]*teller -> account: write[^]*Replay: await simulate/);
});

test("every link in the README and the manual leads to a file", () => {
  const pages = ["README.md", "bench/README.md", ...readdirSync("docs").map((name) => join("docs", name))];
  const targets = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/\]\((?!http|#)([^)#]+)/g)].map(([, link]) =>
      join(dirname(page), link),
    ),
  );
  expect(targets.length).toBeGreaterThan(10);
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});
