// The commands and their flags. Each command's module loads only when it is called, to keep start-up short.
import { type Command, Option } from "commander";
import { BUDGET_FLAGS } from "./budget-flags.ts";
import { age, someText, wholeNumber } from "./flags.ts";
import type { Reply } from "./reply.ts";

const PLAN = ["<plan>", "a JSON or YAML file", someText] as const;
const RUN = ["<run>", "a run's id, or the start of it", someText] as const;
const FORCE = [
  "--force",
  "take the run even from a process that seems to be alive, or move it to DeepSeek",
] as const;
const CALL = ["--call <id>", "answer only this question (default: all that are open)", someText] as const;
const INPUT = ["--input <text>", "text, or JSON if it starts with { or ["] as const;
const FAULTS =
  "all (the default), none, or some of delay, actor-crash, thread-death, process-crash, model, store, tool; or one kind, as in model:stall";

/** Takes a command's flags, its own and the shared ones, and then its arguments. */
type Handler = (flags: never, ...args: string[]) => Promise<Reply>;
type AddCommand = (name: string, summary: string, load: () => Promise<Handler>) => Command;

export function addCommands(add: AddCommand): void {
  addPlanCommands(add);
  addReadingCommands(add);
  addResumingCommands(add);
  addRevisitingCommands(add);
  addStoreCommands(add);
}

function addPlanCommands(add: AddCommand): void {
  add(
    "demo",
    "watch a team work, offline, on a scripted model",
    async () => (await import("./commands/demo.ts")).demo,
  ).option("--resume <run>", "carry on with a demo that was stopped", someText);
  budgeted(add("run", "run a plan", async () => (await import("./commands/run.ts")).run))
    .argument(...PLAN)
    .option(...INPUT)
    .addOption(fileFor("input"));
  add(
    "check",
    "find a plan's faults without running it",
    async () => (await import("./commands/check.ts")).check,
  ).argument(...PLAN);
  add(
    "chaos",
    "search a plan's schedules and faults, offline",
    async () => (await import("./commands/chaos.ts")).chaos,
  )
    .argument(...PLAN)
    .option("--runs <count>", "seeds to try, each without faults and with", wholeNumber(1), 100)
    .option("--seed <number>", "the first seed", wholeNumber(0), 0)
    .option("--faults <list>", FAULTS, someText)
    .option(...INPUT)
    .addOption(fileFor("input"));
}

function addReadingCommands(add: AddCommand): void {
  add("runs", "list runs, newest first", async () => (await import("./commands/runs.ts")).runs).option(
    "--limit <count>",
    "list no more than this many",
    wholeNumber(1),
  );
  add(
    "show",
    "print a run's nodes and all their outputs",
    async () => (await import("./commands/show.ts")).show,
  ).argument(...RUN);
  add(
    "events",
    "print a run's journal as JSON Lines",
    async () => (await import("./commands/events.ts")).events,
  )
    .argument(...RUN)
    .option("--from <seq>", "start at this event", wholeNumber(1))
    .option("--follow", "wait for more until the run stops");
}

function addResumingCommands(add: AddCommand): void {
  const forOneRun = ["force", ...BUDGET_FLAGS.map((flag) => flag.attributeName())];
  budgeted(
    add(
      "resume",
      "carry on with a paused, killed or failed run",
      async () => (await import("./commands/resume.ts")).resume,
    ),
  )
    .argument("[run]", RUN[1], someText)
    .addOption(new Option("--all", "every paused or killed run that waits for nothing").conflicts(forOneRun))
    .option(...FORCE);
  for (const [verb, summary, feedback] of [
    ["approve", "say yes to what a run asks, and carry on", "a note for the node and those after it"],
    ["reject", "say no to what a run asks, and carry on", "why; an agent revises by it"],
  ] as const) {
    budgeted(add(verb, summary, async () => (await import("./commands/answer.ts"))[verb]))
      .argument(...RUN)
      .option(...CALL)
      .option("--feedback <text>", feedback, someText)
      .option(...FORCE);
  }
  add(
    "cancel",
    "stop a run for good, whichever process has it",
    async () => (await import("./commands/cancel.ts")).cancel,
  ).argument(...RUN);
}

function addRevisitingCommands(add: AddCommand): void {
  add(
    "replay",
    "check today's code and prompts against a run, offline",
    async () => (await import("./commands/replay.ts")).replay,
  )
    .argument(...RUN)
    .option("--times <count>", "repeat it, and say whether tokens and memory stay level", wholeNumber(1));
  budgeted(
    add(
      "fork",
      "run again from one node, reusing the rest",
      async () => (await import("./commands/fork.ts")).fork,
    ),
  )
    .argument(...RUN)
    .requiredOption("--from <node>", "the node to run again, with all that depends on it", someText)
    .option("--set-prompt <text>", "a new description for that agent", someText)
    .addOption(fileFor("set-prompt", "the same, from a file"))
    .option("--set-model <name>", "a model from the table, for that agent alone", someText)
    .option("--set-args <json>", "new arguments for that tool or pattern", someText)
    .addOption(fileFor("set-args"))
    .option("--set-output <text>", `its output, in place of running it: ${INPUT[1]}`)
    .addOption(fileFor("set-output"))
    .option("--force", "let it move to DeepSeek");
}

function addStoreCommands(add: AddCommand): void {
  const archiving = () => import("./commands/archive.ts");
  add("export", "print a run as JSON, to keep or to move", async () => (await archiving()).exportRun)
    .argument(...RUN)
    .option("-o, --out <file>", "write it to this new file", someText);
  add("import", "add an exported run to the store", async () => (await archiving()).importRun).argument(
    "<file>",
    'what "troupe export" wrote',
    someText,
  );

  const deleting = () => import("./commands/delete.ts");
  add("delete", "delete a run", async () => (await deleting()).deleteRun).argument(...RUN);
  add("prune", "delete old runs that have ended", async () => (await deleting()).prune)
    .option("--older-than <age>", "those that ended this long ago, as in 12h or 30d", age)
    .option("--keep <count>", "all but this many of the newest", wholeNumber(0));
}

function budgeted(command: Command): Command {
  for (const flag of BUDGET_FLAGS) command.addOption(flag);
  return command;
}

/** The twin of a flag, which reads its value from a file. */
function fileFor(flag: string, description = "text, or data if it is .json, .yaml or .yml"): Option {
  return new Option(`--${flag}-file <file>`, description)
    .argParser(someText)
    .conflicts(new Option(`--${flag}`).attributeName());
}
