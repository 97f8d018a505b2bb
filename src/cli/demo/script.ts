// What the demo's model says. The delays pace its stream, so that there is something to watch.
import type { ModelRequest } from "../../protocol/model.ts";
import type { Reply, Script } from "../../testing/scripted-model.ts";

const SCOPE = `Accept hours, minutes and seconds, and print them back the same way.
Days are out: across a change of clocks, a day is not always 24 hours.`;

const DESIGN = `A duration is [Nh][Nm][Ns], in that order, with at least one part.
- parseDuration(text) gives whole seconds, or throws a RangeError.
- formatDuration(seconds) gives text that parses back to the same number.`;

const PARSER = String.raw`function parseDuration(text) {
  const match = /^(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text);
  if (!match || text === "") throw new RangeError("Write it like 1h30m.");
  const [hours, minutes, seconds] = match.slice(1).map((n) => Number(n ?? 0));
  return hours * 3600 + minutes * 60 + seconds;
}`;

const FORMATTER = `function formatDuration(total) {
  const hours = Math.floor(total / 3600);
  const minutes = Math.floor(total / 60) % 60;
  const part = (count, unit) => (count > 0 ? count + unit : "");
  return part(hours, "h") + part(minutes, "m") + part(total % 60, "s") || "0s";
}`;

const QUESTION = {
  type: "review_request",
  target: "review",
  payload: 'I accept "90m", though it prints back as "1h30m". Is that all right?',
};

const EXAMPLES = [
  'parseDuration("1h30m")',
  "formatDuration(5400)",
  "formatDuration(0)",
  'formatDuration(parseDuration("90m"))',
  'parseDuration("30m1h")',
  'parseDuration("")',
];

const VERDICT = {
  approved: true,
  notes: [
    'On the question from parser: "90m" is fine. People write it, and it has one meaning.',
    "The pattern is anchored and has no nested repeats, so long input cannot stall it.",
  ],
};

const CHANGELOG = `Timeouts can now be written as durations: "1h30m", "90m" or "45s".
They print back in a tidy form, so "90m" is shown as "1h30m". Anything else,
such as "30m1h", is refused with an example of what to write.`;

/** The tester's report quotes what the tool really gave. */
function test({ messages }: ModelRequest): Reply {
  const result = messages.find(({ role }) => role === "tool");
  if (result) return { content: `I ran ${EXAMPLES.length} examples:\n${result.content}`, delay_ms: 500 };
  const examples = { source: `${PARSER}\n${FORMATTER}`, expressions: EXAMPLES };
  return {
    content: "I will try both directions, a round trip and bad input.",
    tool_calls: [{ name: "run_examples", arguments: examples }],
    delay_ms: 400,
  };
}

export const DEMO_SCRIPT: Script = {
  nodes: {
    scope: { content: SCOPE, delay_ms: 500 },
    design: { content: DESIGN, delay_ms: 700 },
    parser: [
      { tool_calls: [{ name: "send_message", arguments: QUESTION }], delay_ms: 200 },
      { content: PARSER, delay_ms: 1000 },
    ],
    formatter: { content: FORMATTER, delay_ms: 1000 },
    test,
    review: { json: VERDICT, delay_ms: 800 },
    changelog: { content: CHANGELOG, delay_ms: 600 },
  },
};
