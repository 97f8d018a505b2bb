import { DEMO_PLAN, DEMO_ROLES } from "../demo/plan.ts";
import { runExamples } from "../demo/tool.ts";
import type { Flags } from "../flags.ts";
import { heapGauge } from "../heap.ts";
import { replayReport } from "../render/replay-report.ts";
import { repeat } from "../repetition.ts";
import { EXIT, type Reply } from "../reply.ts";
import { withEngine, withRun } from "../session.ts";
import { settingsFor, settingsForReading } from "../settings.ts";

export async function replay(flags: Flags & { readonly times?: number }, prefix: string): Promise<Reply> {
  const { times } = flags;
  const reading = await settingsForReading(flags);
  const { run_id, task_id } = await withRun(reading, prefix, (engine, runId) => engine.show(runId));
  const { options, source } =
    task_id === DEMO_PLAN.task_id
      ? { ...reading, options: { ...reading.options, roles: DEMO_ROLES, tools: [runExamples] } }
      : await settingsFor(flags);
  // With no other thread, this one's heap is all that there is to measure.
  return withEngine({ options: { ...options, threads: 0 }, source }, async (engine) => {
    const once = () => engine.replay(run_id);
    const { replay: last, repetition } =
      times === undefined ? { replay: await once() } : await repeat(times, once, heapGauge());
    const level = !repetition || (repetition.tokens.level && repetition.memory.level);
    return {
      json: { ...last, repetition },
      text: (paint) => replayReport(last, repetition, paint),
      exitCode: level && !last.divergence ? EXIT.ok : EXIT.failed,
    };
  });
}
