import { ScriptedDirector } from "../runtime/simulation/directors.ts";
import type { Outcome } from "../runtime/simulation/trial.ts";
import type { Finding } from "../runtime/simulation/finding.ts";

/** Shrinking stops here, in steps over all its runs, with the best that it has. */
const BUDGET = 400_000;

export type Replay = (director: ScriptedDirector) => Promise<Outcome<unknown>>;

/** Whether two findings are the same bug, though their counts and ids differ. */
export function isSameFailure(a: Finding, b: Finding | undefined): boolean {
  const gist = ({ code, message }: Finding) =>
    code === "failed" ? message.split("\n", 1)[0]?.replace(/#?-?\d+/g, "") : code;
  return b !== undefined && a.code === b.code && gist(a) === gist(b);
}

/** Cuts choices out of a failing run, large blocks first, for as long as the same failure comes no later. */
export async function shrink(failed: Outcome<unknown>, replay: Replay): Promise<readonly string[]> {
  let best: readonly string[] = failed.trace.choices;
  let { length } = failed.trace;
  let spent = 0;

  async function accepts(choices: readonly string[]): Promise<boolean> {
    const director = new ScriptedDirector(choices);
    const { finding, trace } = await replay(director);
    spent += 20 + trace.length + trace.choices.length;
    // One fault fewer is worth any number of steps more.
    const simpler = faultsIn(director.followed) < faultsIn(best) || trace.length <= length;
    if (!simpler || !isSameFailure(failed.finding as Finding, finding)) return false;
    [best, length] = [director.followed, trace.length];
    return true;
  }

  async function cutEach(group: (choice: string) => string | undefined): Promise<void> {
    for (const name of new Set(best.map(group))) {
      if (name !== undefined && spent < BUDGET)
        await accepts(best.filter((choice) => group(choice) !== name));
    }
  }

  for (let before = Infinity; best.length < before && spent < BUDGET;) {
    before = best.length;
    if (await accepts([])) break;
    await cutEach((choice) => (isFault(choice) ? choice : undefined));
    await accepts(best.filter(isFault));
    // A bystander is best left out whole.
    await cutEach((choice) => choice.replace(/\.reply$/, ""));
    for (
      let size = Math.ceil(best.length / 2);
      size >= 1 && spent < BUDGET;
      size = size === 1 ? 0 : Math.ceil(size / 2)
    ) {
      for (let end = best.length; end > 0 && spent < BUDGET; end = Math.min(end - size, best.length)) {
        await accepts([...best.slice(0, Math.max(end - size, 0)), ...best.slice(end)]);
      }
    }
  }
  return best;
}

function isFault(choice: string): boolean {
  return /^[!?]/.test(choice);
}

function faultsIn(choices: readonly string[]): number {
  return choices.filter(isFault).length;
}
