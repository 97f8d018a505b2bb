// What crosses threads. A worker sends each payload back as it came.
import { prose } from "./text.ts";

export type Echo = (payload: unknown) => Promise<unknown>;

export interface Payloads {
  readonly make: (n: number) => unknown;
  readonly isEcho: (n: number, reply: unknown) => boolean;
}

const VARIETY = 1000;
const ENVELOPE_BYTES = 443;

function envelope(n: number, summary: string) {
  return {
    id: `message-${String(n).padStart(8, "0")}`,
    type: "result_submit",
    source: "coder-1",
    target: "orchestrator",
    node_id: "implement-login",
    priority: "normal",
    timestamp: 1_700_000_000_000 + n,
    correlation_id: `request-${String(n).padStart(8, "0")}`,
    payload: { summary, files: ["src/login.ts", "test/login.test.ts"], usage: { input: 1200, output: 340 } },
  };
}

/** Distinct payloads, made before the clock starts. */
function premade<T>(make: (n: number) => T, isSame: (sent: T, reply: T) => boolean): Payloads {
  const all = Array.from({ length: VARIETY }, (_, n) => make(n));
  return { make: (n) => all[n % VARIETY], isEcho: (n, reply) => isSame(all[n % VARIETY]!, reply as T) };
}

export const tiny = (): Payloads => ({ make: (n) => n, isEcho: (n, reply) => reply === n });

export function envelopes(): Payloads {
  const summaryBytes = ENVELOPE_BYTES - JSON.stringify(envelope(0, "")).length;
  return premade(
    (n) => envelope(n, prose("", summaryBytes, n)),
    (sent, reply) => sent.id === reply.id && sent.payload.summary === reply.payload.summary,
  );
}

export function texts(): Payloads {
  return premade(
    (n) => prose(`${n} `, 20 * 1024, n),
    (sent, reply) => sent === reply,
  );
}
