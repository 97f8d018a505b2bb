import type { ChatMessage, ToolCall } from "../protocol/model.ts";
import { argumentsOf, isJsonObject, type WireToolCall } from "./wire.ts";

interface Draft {
  id: string;
  name: string;
  arguments: string;
  /** It began with the id and name of the call before it, so it is real only if arguments follow. */
  readonly echo: boolean;
}

/** What a call adds to an answer's JSON beside its id, name and arguments. */
const CALL_OVERHEAD = 32;

/** Joins the fragments of tool calls. Servers omit, blank and repeat both `id` and `index`. */
export class ToolCalls {
  readonly #drafts: Draft[] = [];
  readonly #byIndex = new Map<number, Draft>();
  readonly #byId = new Map<string, Draft>();

  /** Returns the characters by which the answer grew. */
  add(fragment: WireToolCall): number {
    const id = fragment.id ?? "";
    const name = fragment.function?.name ?? "";
    const text = argumentsOf(fragment);
    if (id === "" && name === "" && text === "") return 0;

    const index = fragment.index ?? undefined;
    const known = this.#find(id, index, name);
    const continues = known !== undefined && !beginsAnother(known, name);
    const draft = continues ? known : { id, name, arguments: "", echo: known?.name === name };
    if (!continues) this.#drafts.push(draft);
    if (index !== undefined) this.#byIndex.set(index, draft);
    if (id !== "") this.#byId.set(id, draft);
    draft.id ||= id;
    draft.name ||= name;
    draft.arguments += text;
    return text.length + (continues ? 0 : id.length + name.length + CALL_OVERHEAD);
  }

  /** The calls, with ids that are unique in the whole conversation. */
  finish(history: readonly ChatMessage[], cutOff: boolean): ToolCall[] {
    const drafts = this.#drafts.filter((draft) => !draft.echo || draft.arguments !== "");
    if (drafts.length === 0) return [];
    const earlier = history.flatMap((message) => (message.role === "assistant" && message.tool_calls) || []);
    const taken = new Set(earlier.map((call) => call.id));
    return drafts.map(({ id, name, arguments: text }) => {
      // Nine letters and digits: the only form that Mistral takes back.
      for (let n = taken.size + 1; id === "" || taken.has(id); n++) id = `call${String(n).padStart(5, "0")}`;
      taken.add(id);
      // Empty arguments mean a call that has none, unless the answer was cut off before they came.
      return { id, name, arguments: text === "" && !cutOff ? "{}" : text };
    });
  }

  #find(id: string, index: number | undefined, name: string): Draft | undefined {
    const latest = this.#drafts.at(-1);
    const placed = index === undefined ? latest : this.#byIndex.get(index);
    if (placed === undefined) return id === "" && name === "" ? latest : undefined;
    return id === "" || id === placed.id || placed.id === "" ? placed : this.#byId.get(id);
  }
}

/** Where id and index cannot tell, a name does: a different one, or the same after whole arguments. */
function beginsAnother(draft: Draft, name: string): boolean {
  return name !== "" && draft.name !== "" && (name !== draft.name || isJsonObject(draft.arguments));
}
