import type { ActorRef, Cancel } from "./actor.ts";
import { Asker, type Chain } from "./asker.ts";
import { cancelled } from "./faults.ts";
import { IdTable } from "./id-table.ts";
import type { Life } from "./life.ts";
import type { Link } from "./list.ts";
import type { Peer } from "./peer.ts";
import type { Timer, Timers } from "./timers.ts";
import { copy } from "./value.ts";

/** An open ask or send, as the thread that made it sees it. */
export class Request extends Asker {
  readonly promise: Promise<unknown>;
  readonly peer: Peer | undefined;
  timer: Timer | undefined = undefined;
  /** The incarnation whose handler made it. */
  holder: Life | undefined = undefined;
  holderTurn = 0;
  /** Its place among the things that end with its handler's incarnation, or with its task. */
  tie: Link<unknown> | undefined = undefined;
  unlisten: Cancel | undefined = undefined;
  readonly #requests: Requests;
  #fulfil!: (value: unknown) => void;
  #fail!: (error: unknown) => void;

  constructor(requests: Requests, id: number, route: Route) {
    super(id, route.kind, route.chain);
    this.#requests = requests;
    this.peer = route.peer;
    this.promise = new Promise((fulfil, fail) => {
      this.#fulfil = fulfil;
      this.#fail = fail;
    });
  }

  resolve(value: unknown): void {
    this.accept(copy(value));
  }

  /** Takes a value that nobody else holds. */
  accept(value: unknown): void {
    if (this.#requests.close(this)) this.#fulfil(value);
  }

  reject(error: unknown): void {
    if (this.#requests.close(this)) this.#fail(error);
  }

  /** Stops waiting, and lets the other side know. */
  giveUp(error: unknown): void {
    if (!this.#requests.close(this)) return;
    this.#fail(error);
    if (this.peer) this.peer.post(["abandon", this.id]);
    else this.abandon();
  }

  /** Gives up because the asker is over, and so may never look at the promise. */
  cancel(): void {
    this.promise.catch(() => {});
    this.giveUp(cancelled());
  }
}

export interface Route {
  readonly kind: "ask" | "send";
  readonly peer: Peer | undefined;
  readonly chain: Chain | undefined;
}

/** Every open request of a thread. Each leaves the table once, which is what makes it settle once. */
export class Requests {
  readonly #open = new IdTable<Request>();
  readonly #timers: Timers;

  constructor(timers: Timers) {
    this.#timers = timers;
  }

  open(id: number, route: Route): Request {
    const request = new Request(this, id, route);
    this.#open.add(request);
    return request;
  }

  get(id: number): Request | undefined {
    return this.#open.get(id);
  }

  all(): Request[] {
    return this.#open.values();
  }

  close(request: Request): boolean {
    if (!this.#open.delete(request.id)) return false;
    this.#timers.cancel(request.timer);
    request.tie?.remove();
    request.unlisten?.();
    return true;
  }

  /** The path of the cycle that a chain closes by reaching `life`, if one of its asks is what `life` waits for. */
  cycleThrough(life: Life, chain: Chain): ActorRef[] | undefined {
    const start = chain.findIndex(({ request }) => {
      const open = this.#open.get(request);
      return open?.holder === life && open.holderTurn === life.turn;
    });
    return start < 0 ? undefined : [...chain.slice(start).map(({ actor }) => actor), life.cell.spec.ref];
  }
}
