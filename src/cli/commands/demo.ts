import type { Engine } from "../../engine/api.ts";
import { DEFAULT_STORE } from "../../engine/create-engine.ts";
import { InputError } from "../../protocol/errors.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { conduct } from "../conduct.ts";
import { configFilesHere } from "../config-file.ts";
import { DEMO_PLAN, DEMO_ROLES } from "../demo/plan.ts";
import { DEMO_SCRIPT } from "../demo/script.ts";
import { runExamples } from "../demo/tool.ts";
import type { Flags } from "../flags.ts";
import { note } from "../output.ts";
import { commandLine, readCommand } from "../render/hints.ts";
import { paintFor } from "../render/paint.ts";
import { paragraphs } from "../render/report.ts";
import type { Reply } from "../reply.ts";
import { withEngine, withRun } from "../session.ts";
import type { Settings } from "../settings.ts";

const OPENING = `This demo's model is scripted, so it needs no key and no network.
The engine, the worker threads, the journal and the HTTP client are real.`;

export async function demo({
  resume,
  store,
  threads,
  json,
}: Flags & { readonly resume?: string }): Promise<Reply> {
  // The commands that it suggests would heed a config file, so they must then name the store.
  const flags = { store: store ?? (configFilesHere().length > 0 ? DEFAULT_STORE : undefined), threads, json };
  const server = await scriptedModel(DEMO_SCRIPT, { chunkSize: 6 }).listen();
  const model = { id: "scripted", base_url: server.url };
  const settings = {
    options: { store, threads, model, roles: DEMO_ROLES, tools: [runExamples] },
    source: "the demo",
  };
  note(`${paintFor(process.stderr)("dim", OPENING)}\n\n`);
  try {
    return resume === undefined
      ? await withEngine(settings, (engine) => perform(engine, undefined, flags, settings))
      : await withRun(settings, resume, (engine, runId) => perform(engine, runId, flags, settings));
  } finally {
    await server.close();
  }
}

async function perform(
  engine: Engine,
  resumes: string | undefined,
  flags: Flags,
  settings: Settings,
): Promise<Reply> {
  if (resumes !== undefined && (await engine.show(resumes)).task_id !== DEMO_PLAN.task_id)
    throw new InputError(`run ${resumes}`, ['it is not a demo. Carry on with "troupe resume".']);
  const { json, text, exitCode } = await conduct(engine, {
    begin: (options) =>
      resumes === undefined ? engine.start(DEMO_PLAN, options) : engine.resume(resumes, options),
    resumes,
    flags,
    settings,
    more: (runId) => [
      { purpose: "Read the journal", command: readCommand(["events", runId], flags) },
      { purpose: "Run a plan of yours", command: commandLine(["run", "--help"], {}) },
    ],
  });
  return {
    json: { ...json, scripted: true },
    text: (paint) => paragraphs([text(paint), paint("dim", "The model's answers were scripted.")]),
    exitCode,
  };
}
