import { conduct } from "../conduct.ts";
import type { Flags } from "../flags.ts";
import type { Reply } from "../reply.ts";
import { withRun } from "../session.ts";
import { settingsFor } from "../settings.ts";

interface ResumeFlags extends Flags {
  readonly force?: boolean;
  readonly call?: string;
}

export const resume = carryOn("resume");
export const approve = carryOn("approve");
export const reject = carryOn("reject");

/** The three differ only in what becomes of calls in doubt. */
function carryOn(verb: "resume" | "approve" | "reject") {
  return async (flags: ResumeFlags, prefix: string): Promise<Reply> => {
    const { force, call } = flags;
    const settings = await settingsFor(flags);
    return withRun(settings, prefix, (engine, runId) =>
      conduct(engine, {
        begin: (options) => engine[verb](runId, { ...options, force, ...(call !== undefined && { call }) }),
        resumes: runId,
        flags,
        settings,
      }),
    );
  };
}
