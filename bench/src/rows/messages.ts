// Messages between actors on one thread.
import { effect, effectSync, erlang, nact, troupe, xstate } from "../contenders/index.ts";
import { throughput } from "../harness/meters.ts";
import { defineRow, type Row } from "../harness/row.ts";

const queued = { troupe, nact, "effect-sync": effectSync };
const everyone = { ...queued, effect, xstate, erlang };
const size = { full: 100_000, quick: 20_000 };

const versus = <const Name extends string>(peers: Name[], bound?: number) =>
  ({ subject: "troupe", peers, goal: "at_least", bound }) as const;
const versusQueued = versus(["nact", "effect", "effect-sync"], 10);

/** A plain ring, and beside it the same with async handlers and with object messages. */
function ringRows(id: string, title: string, length: number, xstateBound?: number): Row[] {
  const common = { unit: "messages/s", size } as const;
  return [
    defineRow({
      ...common,
      id,
      title,
      note: "effect-sync never yields to I/O. XState calls on the sender's stack, with no run queue.",
      contenders: everyone,
      targets: [
        versusQueued,
        versus(["erlang"], 2),
        ...(xstateBound ? [versus(["xstate"], xstateBound)] : []),
      ],
      measure: async (library, scale) => throughput(await library.ring(length, "plain"), scale),
    }),
    defineRow({
      ...common,
      id: `${id}-async`,
      title: `${title}, async handlers`,
      note: "XState does not wait for a handler's promise, and Erlang has none.",
      contenders: queued,
      targets: [versus(["nact", "effect-sync"])],
      measure: async (library, scale) => throughput(await library.ring(length, "async"), scale),
    }),
    defineRow({
      ...common,
      id: `${id}-object`,
      title: `${title}, object messages`,
      note: "Troupe and Erlang copy a message; the others share it.",
      contenders: { ...queued, xstate, erlang },
      targets: [versus(["nact", "effect-sync"]), versus(["erlang"])],
      measure: async (library, scale) => throughput(await library.ring(length, "object"), scale),
    }),
  ];
}

function askRow(id: string, title: string, inFlight: number): Row {
  return defineRow({
    id,
    title,
    unit: "asks/s",
    size: { full: 50_000, quick: 10_000 },
    contenders: { ...queued, effect, xstate },
    targets: [versus(["nact", "effect", "effect-sync", "xstate"], 2)],
    measure: async (library, scale) => throughput(await library.asks(inFlight), scale),
  });
}

export const messageRows = [
  ...ringRows("ping-pong", "Ping-pong", 2, 1),
  ...ringRows("ring", "Ring of 1,000", 1000),
  defineRow({
    id: "fan",
    title: "Fan-out and fan-in, 1,000 workers",
    unit: "messages/s",
    size,
    contenders: everyone,
    targets: [versusQueued, versus(["erlang"], 2)],
    measure: async (library, scale) => throughput(await library.fan(), scale),
  }),
  defineRow({
    id: "backlog",
    title: "Counting a backlog of 1,000,000",
    note: "Erlang's gen_server has a large heap and high priority, and drains as it fills.",
    unit: "messages/s",
    size: { full: 1_000_000, quick: 100_000 },
    contenders: { troupe, erlang },
    targets: [versus(["erlang"], 2)],
    measure: async (library, scale) => throughput(await library.backlog(), scale),
  }),
  askRow("ask-1", "Ask with a timeout, one at a time", 1),
  askRow("ask-1000", "Ask with a timeout, 1,000 in flight", 1000),
];
