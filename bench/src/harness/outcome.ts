/** `unable` is a limit of the contender or the machine; `failed` is a broken measurement. */
export interface NoFigure {
  readonly status: "unable" | "failed";
  readonly reason: string;
}

export type Outcome = { readonly status: "measured"; readonly value: number } | NoFigure;

export class NotInstalled extends Error {}

export function explain(error: unknown): NoFigure {
  if (error instanceof NotInstalled) return { status: "unable", reason: error.message };
  if (error instanceof RangeError && error.message.includes("call stack")) {
    return { status: "unable", reason: "overflows the stack" };
  }
  console.error(error);
  return { status: "failed", reason: String(error).split("\n", 1).join("") };
}
