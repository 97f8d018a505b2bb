import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { TroupeError } from "../protocol/errors.ts";
import { SHARED_FLAGS } from "./flags.ts";
import { addCommands } from "./grammar.ts";
import { note } from "./output.ts";
import type { Reply } from "./reply.ts";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

const EPILOGUE = `
Examples:
  troupe demo
  troupe run plan.yaml --input "Add a --quiet flag"
  troupe run plan.yaml --base-url http://localhost:8080/v1 --model qwen3

Keys:
  DEEPSEEK_API_KEY  goes to DeepSeek, which serves the default models
  TROUPE_API_KEY    goes to --base-url, if that server needs a key
  OPENAI_API_KEY, OPENROUTER_API_KEY and ARK_API_KEY go to their own --provider

Exit codes:
  0 succeeded, 1 failed or cancelled, 2 bad usage or input, 3 paused`;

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
        [
          command.name(),
          ...command.registeredArguments.map((argument) =>
            argument.required ? `<${argument.name()}>` : `[${argument.name()}]`,
          ),
        ].join(" "),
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
