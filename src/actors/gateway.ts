import { Gate } from "../models/gateway/gate.ts";
import type { Answer, Report, Ticket } from "../models/gateway/ticket.ts";
import type { Provider } from "../protocol/model.ts";
import { type ActorRef, type Cancel, defineActor, type Later } from "../runtime/actor.ts";

export interface GatewayHandlers {
  /** Answers when the try may go, or is not to. */
  acquire(request: { ticket: Ticket; holder: ActorRef }): Later<Answer>;
  /** The model has begun to write. */
  began(id: string): void;
  /** Gives a permit back, or withdraws from the queue. */
  release(ending: { id: string; report: Report }): void;
}

interface Lane {
  readonly gate: Gate;
  alarm?: { readonly at: number; readonly cancel: Cancel };
}

interface Permit {
  readonly ticket: Ticket;
  readonly lane: Lane;
  readonly answer: (answer: Answer) => void;
  readonly unwatch: Cancel;
}

/** Hands out permits for model calls, across all runs and threads. A dead holder's permits come back by themselves. */
export const Gateway = defineActor({
  name: "gateway",
  setup(ctx): GatewayHandlers {
    const lanes = new Map<string, Lane>();
    const permits = new Map<string, Permit>();

    function laneOf(provider: Provider): Lane {
      const lane = lanes.get(provider.id) ?? {
        gate: new Gate(provider, {
          now: () => ctx.now(),
          random: () => ctx.random(),
          answer: ({ id }, answer) => permits.get(id)?.answer(answer),
        }),
      };
      lanes.set(provider.id, lane);
      return lane;
    }

    function advance(lane: Lane): void {
      const at = lane.gate.advance();
      if (at === (lane.alarm?.at ?? Infinity)) return;
      lane.alarm?.cancel();
      const ring = () => {
        lane.alarm = undefined;
        advance(lane);
      };
      lane.alarm = at === Infinity ? undefined : { at, cancel: ctx.after(at - ctx.now(), ring) };
    }

    function release({ id, report }: { id: string; report: Report }): void {
      const permit = permits.get(id);
      if (!permit) return;
      permits.delete(id);
      permit.unwatch();
      permit.lane.gate.leave(permit.ticket, report);
      advance(permit.lane);
    }

    return {
      acquire: ({ ticket, holder }) =>
        ctx.later(
          () =>
            new Promise<Answer>((answer) => {
              const lane = laneOf(ticket.provider);
              const unwatch = ctx.watch(holder, () =>
                release({ id: ticket.id, report: { kind: "withdrawn" } }),
              );
              permits.set(ticket.id, { ticket, lane, answer, unwatch });
              lane.gate.enter(ticket);
              advance(lane);
            }),
        ),
      began(id) {
        const permit = permits.get(id);
        if (!permit) return;
        permit.lane.gate.began(permit.ticket);
        advance(permit.lane);
      },
      release,
    };
  },
});
