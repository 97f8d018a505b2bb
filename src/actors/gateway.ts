import { PRIORITIES, type Priority } from "../protocol/priority.ts";
import { type ActorRef, type Cancel, defineActor, type Later } from "../runtime/actor.ts";
import { Queue } from "../runtime/queue.ts";

export interface Ticket {
  /** Unique among all calls. */
  readonly id: string;
  /** Calls to one model on one server share a lane. */
  readonly lane: string;
  readonly limit: number;
  readonly priority: Priority;
  readonly holder: ActorRef;
}

export interface GatewayHandlers {
  /** Answers when the call may go. */
  acquire(ticket: Ticket): Later<void>;
  /** Gives a permit back, or withdraws from the queue. */
  release(id: string): void;
}

interface Lane {
  inFlight: number;
  /** One queue for each priority. */
  readonly waiting: Queue<Permit>[];
}

interface Permit {
  readonly ticket: Ticket;
  readonly lane: Lane;
  readonly grant: () => void;
  readonly unwatch: Cancel;
  state: "waiting" | "held" | "released";
}

/** Hands out permits for model calls, across all runs and threads. A dead holder's permits come back by themselves. */
export const Gateway = defineActor({
  name: "gateway",
  setup(ctx): GatewayHandlers {
    const lanes = new Map<string, Lane>();
    const permits = new Map<string, Permit>();

    function admit(lane: Lane): void {
      for (const queue of lane.waiting.toReversed()) {
        for (let next = queue.peek(); next; next = queue.peek()) {
          if (next.state === "waiting") {
            if (lane.inFlight >= next.ticket.limit) return;
            lane.inFlight++;
            next.state = "held";
            next.grant();
          }
          queue.shift();
        }
      }
    }

    function release(id: string): void {
      const permit = permits.get(id);
      if (!permit) return;
      permits.delete(id);
      permit.unwatch();
      if (permit.state === "held") permit.lane.inFlight--;
      permit.state = "released";
      admit(permit.lane);
    }

    return {
      acquire: (ticket) =>
        ctx.later(
          () =>
            new Promise<void>((grant) => {
              const lane = lanes.get(ticket.lane) ?? {
                inFlight: 0,
                waiting: PRIORITIES.map(() => new Queue<Permit>()),
              };
              lanes.set(ticket.lane, lane);
              const permit: Permit = {
                ticket,
                lane,
                grant,
                state: "waiting",
                unwatch: ctx.watch(ticket.holder, () => release(ticket.id)),
              };
              permits.set(ticket.id, permit);
              lane.waiting[PRIORITIES.indexOf(ticket.priority)]?.push(permit);
              admit(lane);
            }),
        ),
      release,
    };
  },
});
