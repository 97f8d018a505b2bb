import type { ActorRef, Exit } from "./actor.ts";
import { Asker, type Chain } from "./asker.ts";
import type { Child, Handle, Parent } from "./child.ts";
import { systemClosed } from "./faults.ts";
import type { AskFrame, Frame, Halt, Link, PlaceFrame, TellFrame } from "./frames.ts";
import { IdTable } from "./id-table.ts";
import type { Kernel } from "./kernel.ts";
import type { Rank } from "./mailbox.ts";
import type { Request } from "./requests.ts";
import { DEFAULT_SETTINGS } from "./spec.ts";
import { copy, copyThrown } from "./value.ts";

/** One incarnation of another thread, as this one sees it: turns calls into frames, and frames into calls. */
export class Peer {
  readonly thread: number;
  /** Messages for actors, to tell how many were lost if it dies. */
  sent = 0;
  closed = false;
  /** Our children that live there. */
  readonly children = new IdTable<Child>();
  /** Its asks that we have yet to answer. */
  readonly askers = new IdTable<RemoteAsker>();
  readonly #kernel: Kernel;
  readonly #link: Link;
  #received = 0;

  constructor(kernel: Kernel, thread: number, link: Link) {
    this.#kernel = kernel;
    this.thread = thread;
    this.#link = link;
    kernel.vitals.countReceived(thread, 0);
    link.open((frame) => this.#receive(frame));
  }

  post(frame: Frame): void {
    if (!this.closed) this.#link.post(frame);
  }

  /** Copies a value for a frame that is about to be posted. */
  pack<Value>(value: Value): Value {
    return copy(value, this.#link.notes);
  }

  packThrown(error: unknown): unknown {
    return copyThrown(error, this.#link.notes);
  }

  packExit(exit: Exit): Exit {
    return "error" in exit ? { reason: exit.reason, error: this.packThrown(exit.error) } : exit;
  }

  tell(to: ActorRef, name: string, packed: unknown, rank: Rank, sender: number): void {
    this.sent++;
    this.post(["tell", to.id, to.name, name, packed, rank, sender]);
  }

  request(to: ActorRef, name: string, packed: unknown, rank: Rank, { kind, id, chain }: Asker): void {
    this.sent++;
    this.post([kind, to.id, to.name, name, packed, rank, id, chain]);
  }

  /** A request of the kernel's own, which has no timeout: the thread answers, or the watchdog ends it. */
  call(frameFor: (request: number) => Frame): Request {
    const kernel = this.#kernel;
    const request = kernel.requests.open(kernel.nextId(), "ask", this, undefined);
    if (this.closed) request.reject(systemClosed());
    else this.post(frameFor(request.id));
    return request;
  }

  /** Waits for the answer to such a frame, and says whether the thread lived to give it. */
  confirm(kind: "ping" | "vacate"): Promise<boolean> {
    return this.call((request) => [kind, request]).promise.then(
      () => true,
      () => false,
    );
  }

  /** Makes a cell there for one of our children. */
  place(child: Child): Handle {
    const { ref, definition, argument, settings, elders } = child.spec;
    const own = settings === DEFAULT_SETTINGS ? undefined : settings;
    this.post([
      "place",
      ref.id,
      ref.name,
      definition.module as string,
      definition.name,
      this.pack(argument),
      elders,
      own,
    ]);
    this.children.add(child);
    return new RemoteCell(this, ref.id);
  }

  close(): void {
    this.#link.close();
    this.closed = true;
    for (const asker of this.askers.values()) asker.abandon();
  }

  #receive(frame: Frame): void {
    const kernel = this.#kernel;
    switch (frame[0]) {
      case "reply":
        return kernel.requests.get(frame[1])?.accept(frame[2]);
      case "ask":
      case "send":
        return this.#deliver(frame, this.#asker(frame[6], frame[0], frame[7]));
      case "tell":
        return this.#deliver(frame, frame[6]);
      case "refuse":
        return kernel.requests.get(frame[1])?.reject(frame[2]);
      case "abandon": {
        const asker = this.askers.get(frame[1]);
        this.askers.delete(frame[1]);
        return asker?.abandon();
      }
      case "ping":
        return this.post(["reply", frame[1], undefined]);
      case "vacate":
        return void kernel.registry.vacated().then(() => this.post(["reply", frame[1], undefined]));
      case "bounce":
        return kernel.router.bounce(frame[1], frame[2]);
      case "publish":
        return kernel.topics.deliver(frame[1], frame[2], frame[3]);
      case "place":
        return this.#house(frame);
      case "start":
        return kernel.registry.cells.get(frame[1])?.start();
      case "halt":
        return kernel.registry.cells.get(frame[1])?.halt(frame[2]);
      case "retire":
        return kernel.registry.cells.get(frame[1])?.retire(frame[2]);
      case "started":
        return this.children.get(frame[1])?.started();
      case "exited":
        return this.children.get(frame[1])?.exited(frame[2]);
      case "dismiss":
        return kernel.registry.dismiss(frame[1]);
      case "watch": {
        const asker = this.#asker(frame[2], "ask", undefined);
        asker.onAbandon = kernel.registry.watchOwn(frame[1], (exit) => asker.notify(exit));
      }
    }
  }

  #asker(id: number, kind: "ask" | "send", chain: Chain | undefined): RemoteAsker {
    const asker = new RemoteAsker(this, id, kind, chain);
    this.askers.add(asker);
    return asker;
  }

  #deliver([, id, toName, name, payload, rank]: TellFrame | AskFrame, origin: Asker | number): void {
    const kernel = this.#kernel;
    kernel.vitals.countReceived(this.thread, ++this.#received);
    kernel.router.deliver({ id, thread: kernel.thread, name: toName }, name, payload, origin, rank);
  }

  #house([, id, name, module, definition, argument, elders, settings = DEFAULT_SETTINGS]: PlaceFrame): void {
    const ref = { id, thread: this.#kernel.thread, name };
    const spec = { ref, definition: { module, name: definition }, argument, settings, elders };
    this.#kernel.registry.house(spec, new RemoteParent(this.#kernel, this, id));
    this.#kernel.router.release(id);
  }
}

class RemoteAsker extends Asker {
  readonly #peer: Peer;

  constructor(peer: Peer, id: number, kind: "ask" | "send", chain: Chain | undefined) {
    super(id, kind, chain);
    this.#peer = peer;
  }

  resolve(value: unknown): void {
    this.#answer(["reply", this.id, this.#peer.pack(value)]);
  }

  reject(error: unknown): void {
    this.#answer(["refuse", this.id, this.#peer.packThrown(error)]);
  }

  notify(exit: Exit): void {
    this.#answer(["reply", this.id, this.#peer.packExit(exit)]);
  }

  #answer(frame: Frame): void {
    if (this.#peer.askers.delete(this.id)) this.#peer.post(frame);
  }
}

class RemoteCell implements Handle {
  readonly #peer: Peer;
  readonly #id: number;

  constructor(peer: Peer, id: number) {
    this.#peer = peer;
    this.#id = id;
  }

  start(): void {
    this.#peer.post(["start", this.#id]);
  }

  halt(how: Halt): void {
    this.#peer.post(["halt", this.#id, how]);
  }

  retire(exit: Exit): void {
    this.#peer.children.delete(this.#id);
    this.#peer.post(["retire", this.#id, this.#peer.packExit(exit)]);
  }
}

class RemoteParent implements Parent {
  readonly #kernel: Kernel;
  readonly #peer: Peer;
  readonly #id: number;

  constructor(kernel: Kernel, peer: Peer, id: number) {
    this.#kernel = kernel;
    this.#peer = peer;
    this.#id = id;
  }

  started(): void {
    this.#peer.post(["started", this.#id]);
  }

  exited(exit: Exit): void {
    // An orphan has nobody to wait for.
    if (this.#peer.closed) this.#kernel.registry.cells.get(this.#id)?.retire(exit);
    else this.#peer.post(["exited", this.#id, this.#peer.packExit(exit)]);
  }
}
