/** An error that Troupe raised itself. Match on `code`: it survives threads and the journal. */
export class TroupeError extends Error {
  override name = "TroupeError";
  readonly code: string;

  constructor(code: string, message: string, fields: { cause?: unknown; [field: string]: unknown } = {}) {
    const { cause, ...rest } = fields;
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    Object.assign(this, rest);
  }
}

/** A plan, a configuration or an argument that must be mended before anything runs. */
export class InputError extends TroupeError {
  override name = "InputError";
  /** One sentence for each fault: where it is, what is wrong, and the mend. */
  readonly problems: readonly string[];

  constructor(source: string, problems: readonly string[]) {
    const list = problems.map((problem) => `\n  - ${problem}`).join("");
    super("bad_input", problems.length === 1 ? `${source}: ${problems[0]}` : `${source}:${list}`);
    this.problems = problems;
  }
}

/** An error as the journal and results hold it. */
export interface Failure {
  readonly code: string;
  readonly message: string;
}

/** Reads one field of whatever was thrown. */
export function fieldOf(error: unknown, field: string): unknown {
  return typeof error === "object" && error !== null ? (error as Record<string, unknown>)[field] : undefined;
}

export function messageOf(error: unknown): string {
  const message = fieldOf(error, "message");
  return typeof message === "string" ? message : String(error);
}

export function toFailure(error: unknown, defaultCode = "error"): Failure {
  const code = fieldOf(error, "code");
  return { code: typeof code === "string" ? code : defaultCode, message: messageOf(error) };
}

export function fromFailure({ code, message }: Failure): TroupeError {
  return new TroupeError(code, message);
}
