import fc from "fast-check";
import stringWidth from "string-width";
import { describe, expect, test } from "vitest";
import { duration, usageLine } from "../../src/cli/render/amounts.ts";
import { plain } from "../../src/cli/render/paint.ts";
import { frame } from "../../src/cli/render/table.ts";
import { jsonText, oneLine, printable, shellWord } from "../../src/cli/render/text.ts";
import { RunView } from "../../src/cli/run-view.ts";
import { agent, planOf } from "./support.ts";

const CONTROL = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u;
const anyText = fc.string({
  unit: fc.constantFrom("a", " ", "汉", "👩‍💻", "\n", "\r", "\t", "\x1b[2J", "\x9b", "\u202E", "\0"),
});

function eventOf(type: string, node_id: string | null, payload: object, timestamp = 0) {
  return { type, node_id, payload, timestamp, agent_id: `${node_id}#1` } as never;
}

/** A run of independent nodes, of which those in `streams` have started and said something. */
function viewOf(ids: string[], streams: Record<string, string>) {
  const view = new RunView(eventOf("run:started", null, { plan: planOf(...ids.map((id) => agent(id))) }));
  for (const [node_id, text] of Object.entries(streams)) {
    view.apply(eventOf("agent:dispatch", node_id, { agent: "coder", thread: 1 }));
    view.hear({ node_id, attempt: 1, kind: "content", text });
  }
  return view;
}

const draw = (view: RunView, columns: number, rows: number) =>
  frame(view, { columns, rows, now: 1600, live: true }, plain).split("\n");

describe("the live table", () => {
  test("lines up Chinese ids, and shows the end of what streams", () => {
    const view = viewOf(["设计", "code", "wait"], {
      设计: "先画出流程",
      code: `${"old ".repeat(50)}\nthe newest words`,
    });
    expect(draw(view, 64, 24)).toEqual([
      "⠋ 设计  coder   1.6s  thread 1  先画出流程",
      "⠋ code  coder   1.6s  thread 1  …d old old old the newest words",
      "· wait  coder",
      "  1.6s · 2 running, 1 pending · 0 tokens",
    ]);
  });

  test("marks an output that a weaker model gave", () => {
    const view = viewOf(["a"], { a: "" });
    view.apply(eventOf("agent:dispatch:complete", "a", { output: "Done", degraded: true }));
    expect(draw(view, 80, 24)[0]).toContain("[degraded] Done");
  });

  test("a node's time leaves out a pause", () => {
    const view = viewOf(["a"], { a: "" });
    view.apply(eventOf("run:resumed", null, { reason: "asked" }, 1000));
    expect(draw(view, 80, 24)[0]).toContain("0.6s");
  });

  test("of 10,000 nodes, it shows those at work and counts the rest", () => {
    const lines = draw(
      viewOf(
        Array.from({ length: 10_000 }, (_, at) => `n${at}`),
        { n9876: "busy" },
      ),
      80,
      10,
    );
    expect(lines).toHaveLength(8);
    expect(lines.join("\n")).toMatch(/n9876.*busy\n.*9,994 more nodes\n.*1 running, 9,999 pending/);
  });

  test("fits any terminal, whatever the model says", () => {
    const sizes = [fc.integer({ min: 2, max: 160 }), fc.integer({ min: 2, max: 12 })] as const;
    fc.assert(
      fc.property(anyText, ...sizes, (text, columns, rows) => {
        const id = "很长的名字".repeat(10);
        const lines = draw(viewOf([id, "b", "c", "d"], { [id]: text.repeat(9), b: text }), columns, rows);
        expect(lines.length).toBeLessThan(rows);
        for (const line of lines) expect(stringWidth(line)).toBeLessThan(columns);
        expect(lines.join("")).not.toMatch(CONTROL);
      }),
    );
  });
});

describe("text", () => {
  test("loses its control codes, and as JSON keeps its value", () => {
    fc.assert(
      fc.property(anyText, (text) => {
        expect(printable(text) + oneLine(text) + jsonText(text) + shellWord(text)).not.toMatch(CONTROL);
        expect(JSON.parse(jsonText({ text }, 2))).toEqual({ text });
      }),
    );
    expect(printable("a\r\n\tb\x1b[2J")).toBe("a\n\tb\\u001b[2J");
  });

  test("is quoted for the shell only when it must be", () => {
    expect(["http://a:1/v1", "it's $here"].map(shellWord)).toEqual(["http://a:1/v1", "'it'\\''s $here'"]);
  });

  test("durations take the unit that suits them", () => {
    expect([0, 59_999, 60_000, 7_500_000].map(duration)).toEqual(["0.0s", "59.9s", "1m00s", "2h05m"]);
  });

  test("an unknown cost is not shown as zero", () => {
    const usage = { calls: 2, input_tokens: 1200, output_tokens: 30, cost_usd: 0, unpriced_calls: 2 };
    expect(usageLine(usage)).toBe("2 model calls, 1,200 tokens in, 30 out");
    expect(usageLine({ ...usage, cost_usd: 0.0123, unpriced_calls: 1 })).toMatch(
      /\$0.0123 and 1 unpriced call$/,
    );
  });
});
