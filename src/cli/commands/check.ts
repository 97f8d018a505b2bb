import type { Flags } from "../flags.ts";
import { readPlanFile } from "../plan-file.ts";
import { counted } from "../render/amounts.ts";
import { oneLine } from "../render/text.ts";
import type { Reply } from "../reply.ts";
import { settingsFor } from "../settings.ts";

/** A missing key is no fault of the plan's, so it is only a warning. */
export async function check(flags: Flags, file: string): Promise<Reply> {
  const { plan, missingKeys } = await readPlanFile(file, await settingsFor(flags));
  const { task_id, nodes } = plan;
  const dependencies = nodes.reduce((sum, { depends_on = [] }) => sum + depends_on.length, 0);
  return {
    json: { ok: true, task_id, nodes: nodes.length, dependencies, warnings: missingKeys },
    text: (paint) =>
      [
        `${oneLine(file)} is ${paint("green", "sound")}: ${oneLine(task_id)}, with ${counted(nodes.length, "node")}.`,
        ...missingKeys.map((warning) => `${paint("yellow", "Before it can run:")} ${oneLine(warning)}`),
      ].join("\n"),
  };
}
