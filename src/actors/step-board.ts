import { enablePatches, Immer, type Patch } from "immer";
import { toJson } from "../plans/json-value.ts";
import { quote } from "../plans/wording.ts";
import type { Change } from "../protocol/board.ts";
import { toFailure, TroupeError } from "../protocol/errors.ts";
import type { Json } from "../protocol/json.ts";
import type { Board } from "../protocol/step.ts";
import type { Snapshot } from "./blackboard.ts";
import { finite, type Sequence } from "./call.ts";

enablePatches();
/** What a recipe puts into a draft is still its caller's, and must not be frozen. */
const immer = new Immer({ autoFreeze: false });

/** `step.board`. Recipes run here, beside their caller, and only data goes to the blackboard. */
export function boardOf(inTurn: <Result>(work: Sequence<Result>) => Promise<Result>): Board {
  const json = (entry: string, value: unknown) => toJson(value, `The entry ${quote(entry)}`);
  /** Snapshots are frozen where the board is near and copied where it is far. A user's own copy is neither. */
  const own = (entry: string, value: Json | undefined) =>
    (value === undefined ? undefined : json(entry, value)) as never;
  const write = (entry: string, change: () => Change) =>
    inTurn<void>((perform) => perform({ kind: "write", entry, change: change() }));
  return {
    get: (entry, { live = false } = {}) =>
      inTurn(async (perform) => {
        const { output, value = output } = await perform<Snapshot>({ kind: "read", entry, live });
        return own(entry, value);
      }),
    set: (entry, value) => write(entry, () => ({ op: "set", value: json(entry, value) })),
    increment: (entry, by = 1) => write(entry, () => ({ op: "increment", by: finite(by, "An increment") })),
    append: (entry, ...items) => write(entry, () => ({ op: "append", items: json(entry, items) as Json[] })),
    union: (entry, items) => write(entry, () => ({ op: "union", items: json(entry, [...items]) as Json[] })),
    edit: (entry, recipe) =>
      inTurn(async (perform) => {
        const { value, version } = await perform<Snapshot>({ kind: "read", entry, live: false });
        const base = value ?? {};
        if (typeof base !== "object")
          throw new TroupeError(
            "bad_argument",
            `The entry ${quote(entry)} is not an object, so use set or update on it.`,
          );
        const patches = await patchesOf(base, recipe as (draft: object) => unknown);
        const change: Change = {
          op: "patch",
          patches: json(entry, patches.map(withoutUndefined)) as unknown as Patch[],
        };
        if (patches.length > 0) await perform({ kind: "write", entry, change, basedOn: version });
      }),
    update: (entry, recipe) =>
      inTurn(async (perform) => {
        const held = await perform<{ value?: Json; done: boolean }>({ kind: "lease", entry });
        const current = own(entry, held.value);
        if (held.done) return current;
        let value: Json;
        try {
          // A recipe that returns nothing has changed the value in place.
          const made = await recipe(current);
          value = json(entry, made === undefined ? current : made);
        } catch (error) {
          await perform({ kind: "release", entry, error: toFailure(error, "tool_failed") }, true);
          throw error;
        }
        await perform({ kind: "write", entry, change: { op: "update", value } }, true);
        return value as never;
      }),
  };
}

async function patchesOf(base: object, recipe: (draft: object) => unknown): Promise<Patch[]> {
  const draft = immer.createDraft(base);
  await recipe(draft);
  let patches: Patch[] = [];
  immer.finishDraft(draft, (made) => (patches = made));
  return patches;
}

/** In JSON, a field that is set to undefined is gone. */
function withoutUndefined(patch: Patch): Patch {
  if (patch.op === "remove" || patch.value !== undefined) return patch;
  return typeof patch.path.at(-1) === "number"
    ? { ...patch, value: null }
    : { op: "remove", path: patch.path };
}
