// A server with no reasoning parser leaves the reasoning in the content, between think tags.
import type { Delta } from "../protocol/model.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

/** Sorts streamed content into reasoning and answer. Only a tag at the very start opens reasoning. */
export class ThinkTags {
  readonly #emit: (kind: Delta["kind"], text: string) => void;
  #phase: "start" | "thinking" | "gap" | "answer" = "start";
  /** Text that may turn out to be part of a tag. */
  #held = "";
  opened = false;

  constructor(emit: (kind: Delta["kind"], text: string) => void) {
    this.#emit = emit;
  }

  push(text: string): void {
    if (this.#phase === "answer") return this.#emit("content", text);
    const pending = this.#held + text;
    this.#held = "";
    if (this.#phase === "start") this.#start(pending);
    else if (this.#phase === "thinking") this.#think(pending);
    else if (pending.trim() !== "") this.#enter("answer", pending.trimStart());
  }

  end(): void {
    this.#emit(this.#phase === "thinking" ? "reasoning" : "content", this.#held);
  }

  #start(text: string): void {
    const visible = text.trimStart();
    if (visible.startsWith(OPEN)) {
      this.opened = true;
      this.#enter("thinking", visible.slice(OPEN.length));
    } else if (OPEN.startsWith(visible)) {
      this.#emit("content", text.slice(0, text.length - visible.length));
      this.#held = visible;
    } else this.#enter("answer", text);
  }

  #think(text: string): void {
    const close = text.indexOf(CLOSE);
    if (close >= 0) {
      this.#emit("reasoning", text.slice(0, close));
      return this.#enter("gap", text.slice(close + CLOSE.length));
    }
    const angle = text.lastIndexOf("<");
    const safe = angle >= 0 && CLOSE.startsWith(text.slice(angle)) ? angle : text.length;
    this.#emit("reasoning", text.slice(0, safe));
    this.#held = text.slice(safe);
  }

  #enter(phase: "thinking" | "gap" | "answer", rest: string): void {
    this.#phase = phase;
    this.push(rest);
  }
}

/** Where a model ends its thought: at a line's start, straight after a sentence, or closing a line. */
const ENDS_A_THOUGHT = /(?<=^|[.!?。！？])<\/think>|(?<=\S)<\/think>$/m;

/**
 * Splits content whose opening tag was in the chat template. An answer that only talks about the tag is
 * left whole: there it stands amid a sentence, in code or quotes, or after its partner.
 */
export function splitAtClosingTag(text: string): { reasoning: string; content: string } | undefined {
  const at = text.includes(CLOSE) ? text.search(ENDS_A_THOUGHT) : -1;
  if (at < 0) return undefined;
  const before = text.slice(0, at);
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const inCode = isOpen(before, "```") || isOpen(before, "~~~") || isOpen(line, "`");
  const inString = isOpen(line.replaceAll(/\\./g, ""), '"');
  if (inCode || inString || before.includes(OPEN)) return undefined;
  return { reasoning: before.trim(), content: text.slice(at + CLOSE.length).trim() };
}

function isOpen(text: string, mark: string): boolean {
  return text.split(mark).length % 2 === 0;
}
