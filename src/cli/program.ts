// The grammar of the command line. Each command's module loads only when it is called, to keep start-up short.
import { createRequire } from "node:module";
import { Command, CommanderError, Option } from "commander";
import { TroupeError } from "../protocol/errors.ts";
import { SHARED_FLAGS, someText, wholeNumber } from "./flags.ts";
import { note } from "./output.ts";
import type { Reply } from "./reply.ts";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

const PLAN = ["<plan>", "a JSON or YAML file", someText] as const;
const RUN = ["<run>", "a run's id, or the start of it", someText] as const;
const FORCE = ["--force", "take the run even from a process that seems to be alive"] as const;
const CALL = ["--call <id>", "answer only this call (default: all that are in doubt)"] as const;
const INPUT = ["--input <text>", "text, or JSON if it starts with { or ["] as const;
const FAULTS =
  "all (the default), none, or some of delay, actor-crash, thread-death, process-crash, model, store, tool; or one kind, as in model:stall";

const inputFile = () =>
  new Option("--input-file <file>", "text, or data if it is .json, .yaml or .yml")
    .argParser(someText)
    .conflicts("input");

const EPILOGUE = `
Examples:
  troupe demo
  troupe run plan.yaml --input "Add a --quiet flag"
  troupe run plan.yaml --base-url http://localhost:8080/v1 --model qwen3

Keys:
  DEEPSEEK_API_KEY  goes to DeepSeek, which serves the default models
  TROUPE_API_KEY    goes to --base-url, if that server needs a key

Exit codes:
  0 succeeded, 1 failed or cancelled, 2 bad usage or input, 3 paused`;

/** Takes a command's flags, its own and the shared ones, and then its arguments. */
type Handler = (flags: never, ...args: string[]) => Promise<Reply>;
type AddCommand = (name: string, summary: string, load: () => Promise<Handler>) => Command;

function addCommands(add: AddCommand): void {
  add(
    "demo",
    "watch a team work, offline, on a scripted model",
    async () => (await import("./commands/demo.ts")).demo,
  ).option("--resume <run>", "carry on with a demo that was stopped", someText);
  add("run", "run a plan", async () => (await import("./commands/run.ts")).run)
    .argument(...PLAN)
    .option(...INPUT)
    .addOption(inputFile());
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
    .addOption(inputFile());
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

  const resuming = () => import("./commands/resume.ts");
  add("resume", "carry on with a paused, killed or failed run", async () => (await resuming()).resume)
    .argument(...RUN)
    .option(...FORCE);
  add("approve", "make a run's calls in doubt again, and carry on", async () => (await resuming()).approve)
    .argument(...RUN)
    .option(...CALL)
    .option(...FORCE);
  add("reject", "fail a run's calls in doubt, and carry on", async () => (await resuming()).reject)
    .argument(...RUN)
    .option(...CALL)
    .option(...FORCE);
}

/** Carries out the command that `args` name. */
export async function dispatch(args: readonly string[]): Promise<Reply> {
  let reply: Reply = {};
  let said = "";
  const program = new Command("troupe")
    .description("Runs teams of LLM agents from a plan. Every run is journaled and can resume.")
    .helpCommand("help [command]", "print a command's help")
    .addHelpText("after", EPILOGUE)
    .configureHelp({
      showGlobalOptions: true,
      styleTitle: (title) => title.replace("Global Options", "Options of every command"),
      subcommandTerm: (command) =>
        [command.name(), ...command.registeredArguments.map((argument) => `<${argument.name()}>`)].join(" "),
    })
    .configureOutput({ writeOut: (text) => (said += text), writeErr: note, outputError() {} })
    .exitOverride();
  for (const flag of SHARED_FLAGS) program.addOption(flag);
  program.version(version, "--version", "print Troupe's version").helpOption("-h, --help", "print this help");
  addCommands((name, summary, load) =>
    program
      .command(name)
      .description(summary)
      .action(async function () {
        reply = await (await load())(this.optsWithGlobals() as never, ...this.args);
      }),
  );

  try {
    await program.parseAsync(args, { from: "user" });
    return reply;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode !== 0) throw new TroupeError("bad_usage", complaintOf(error, program));
    const text = said.trimEnd();
    return { json: error.code === "commander.version" ? { version } : { help: text }, text: () => text };
  }
}

function complaintOf({ code, message }: CommanderError, program: Command): string {
  if (code === "commander.help") return "name one of the commands above.";
  const called = program.commands.find((command) => command.name() === program.args[0]);
  return `${message.replace(/^error: /, "")}\nSee "troupe ${called ? `${called.name()} ` : ""}--help".`;
}
