import type { ActorRef, Cancel } from "./actor.ts";
import { Asker, type Chain } from "./asker.ts";
import { cancelled, timedOut } from "./faults.ts";
import type { Probe } from "./host.ts";
import { IdTable } from "./id-table.ts";
import type { Life } from "./life.ts";
import { type Link, List } from "./list.ts";
import type { Peer } from "./peer.ts";
import type { Timer, Timers } from "./timers.ts";
import { copy } from "./value.ts";

/** An open ask or send, as the thread that made it sees it. */
export class Request extends Asker {
  readonly promise: Promise<unknown>;
  readonly peer: Peer | undefined;
  settled = false;
  limit: Limit | undefined = undefined;
  /** Its place among those that have yet to get their `timer`. */
  untimed: Link<Request> | undefined = undefined;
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

  constructor(
    requests: Requests,
    id: number,
    kind: Asker["kind"],
    peer: Peer | undefined,
    chain: Chain | undefined,
  ) {
    super(id, kind, chain);
    this.#requests = requests;
    this.peer = peer;
    this.promise = new Promise((fulfil, fail) => {
      this.#fulfil = fulfil;
      this.#fail = fail;
    });
  }

  /** Whether it may be looked up by its id: by a reply from another thread, or by a search for cycles. */
  get isListed(): boolean {
    return this.peer !== undefined || this.chain !== undefined;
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
    else this.#requests.abandon(this);
  }

  /** Gives up because the asker is over, and so may never look at the promise. */
  cancel(): void {
    this.promise.catch(() => {});
    this.giveUp(cancelled());
  }
}

interface Limit {
  readonly to: ActorRef;
  readonly name: string;
  readonly timeoutMs: number;
}

/** Opens, times and closes the requests of a thread. Each is closed once, which is what makes it settle once. */
export class Requests {
  readonly #open = new IdTable<Request>();
  readonly #timers: Timers;
  readonly #probe: Probe | undefined;
  readonly #untimed = new List<Request>();
  readonly #abandoned: Request[] = [];
  #timingDue = false;

  constructor(timers: Timers, probe: Probe | undefined) {
    this.#probe = probe;
    this.#timers = timers;
  }

  open(id: number, kind: Asker["kind"], peer: Peer | undefined, chain: Chain | undefined): Request {
    const request = new Request(this, id, kind, peer, chain);
    if (request.isListed) this.#open.add(request);
    return request;
  }

  /** Most asks within a thread are answered before it next rests, so only those left then pay for a timer. */
  limit(request: Request, limit: Limit): void {
    request.limit = limit;
    if (request.peer || this.#probe) return this.#time(request);
    request.untimed = this.#untimed.add(request);
    if (this.#timingDue) return;
    this.#timingDue = true;
    this.#timers.after(0, () => {
      this.#timingDue = false;
      for (let left = this.#untimed.shift(); left; left = this.#untimed.shift()) this.#time(left);
    });
  }

  #time(request: Request): void {
    const { to, name, timeoutMs } = request.limit as Limit;
    request.timer = this.#timers.after(timeoutMs, () => request.giveUp(timedOut(to, name, timeoutMs)));
  }

  /** One at a time: each may call off an ask of its own, and a long chain of them must not become a deep stack. */
  abandon(request: Request): void {
    if (this.#abandoned.push(request) > 1) return;
    for (const next of this.#abandoned) next.abandon();
    this.#abandoned.length = 0;
  }

  get(id: number): Request | undefined {
    return this.#open.get(id);
  }

  all(): Request[] {
    return this.#open.values();
  }

  close(request: Request): boolean {
    if (request.settled) return false;
    request.settled = true;
    if (request.isListed) this.#open.delete(request.id);
    this.#timers.cancel(request.timer);
    request.untimed?.remove();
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
