import { TroupeError } from "../protocol/errors.ts";
import type { ActorDefinition, ActorRef, Cancel, Exit, SpawnOptions } from "./actor.ts";
import { Cell } from "./cell.ts";
import type { Child, Parent } from "./child.ts";
import { IdTable } from "./id-table.ts";
import type { Kernel } from "./kernel.ts";
import { List } from "./list.ts";
import { badOption, type Elders, settingsFrom, type Spec } from "./spec.ts";
import { copy } from "./value.ts";

/** Failed actors are remembered for a while, so that a late ask still learns the cause. */
const EPITAPHS = 256;

/** Who lives where: the births, stops and ends of actors, as one thread sees them. */
export class Registry {
  readonly cells = new IdTable<Cell>();
  readonly epitaphs = new Map<number, Exit>();
  readonly #kernel: Kernel;
  readonly #poolSize: number;
  #placed = 0;
  #onEmpty: (() => void) | undefined = undefined;

  constructor(kernel: Kernel, poolSize: number) {
    this.#kernel = kernel;
    this.#poolSize = poolSize;
  }

  /** A root has no `elders`. */
  specify(definition: ActorDefinition, argument: unknown, options?: SpawnOptions, elders?: Elders): Spec {
    const kernel = this.#kernel;
    const usual = definition.module && !elders ? "pool" : "local";
    const thread = this.#choose(definition, options?.placement ?? usual);
    const ref = { id: kernel.nextId(), thread, name: options?.name ?? definition.name };
    if (thread !== kernel.thread) kernel.host.share(definition);
    kernel.host.probe?.spawned(ref);
    return { ref, definition, argument: copy(argument), settings: settingsFrom(options), elders };
  }

  #choose({ name, module }: ActorDefinition, placement: "local" | "pool" | number): number {
    const { thread, everyone } = this.#kernel;
    if (placement === "local" || placement === thread) return thread;
    if (placement !== "pool" && !(typeof placement === "number" && placement in everyone)) {
      throw badOption("placement", placement, `"local", "pool" or a thread from 0 to ${everyone.length - 1}`);
    }
    if (!module) {
      throw new TroupeError(
        "no_module",
        `To run on another thread, "${name}" needs \`module: import.meta.url\` in its definition.`,
      );
    }
    if (placement !== "pool") return placement;
    return this.#poolSize === 0 ? thread : 1 + (this.#placed++ % this.#poolSize);
  }

  place(child: Child): void {
    const peer = this.#kernel.peers[child.spec.ref.thread];
    child.handle = peer ? peer.place(child) : this.house(child.spec, child);
  }

  house(spec: Spec, parent: Parent): Cell {
    const cell = new Cell(this.#kernel, spec, parent);
    this.cells.add(cell);
    return cell;
  }

  forget(id: number, exit: Exit): void {
    this.cells.delete(id);
    this.remember(id, exit);
    if (this.#onEmpty && this.cells.size === 0) this.#onEmpty();
  }

  remember(id: number, exit: Exit): void {
    if (!("error" in exit)) return;
    this.epitaphs.set(id, exit);
    if (this.epitaphs.size > EPITAPHS) this.epitaphs.delete(this.epitaphs.keys().next().value as number);
  }

  /** Resolves once no actor lives here and all that they sent has arrived. For a closing system, one call at a time. */
  async vacated(): Promise<void> {
    if (this.cells.size > 0) await new Promise<void>((resolve) => (this.#onEmpty = resolve));
    await this.#kernel.callAll("ping");
  }

  async stop(ref: ActorRef): Promise<void> {
    const { peers } = this.#kernel;
    const parentThread = this.#kernel.threadOf(ref.id);
    const home = peers[ref.thread];
    // The stop goes by way of the parent, and must not overtake mail that went direct.
    if (home && peers[parentThread] && ref.thread !== parentThread) await home.confirm("ping");
    return new Promise((resolve) => {
      this.watch(ref, () => resolve());
      const parent = peers[parentThread];
      if (parent) parent.post(["dismiss", ref.id]);
      else this.dismiss(ref.id);
    });
  }

  dismiss(id: number): void {
    const child = this.#child(id);
    child?.supervisor.dismiss(child);
  }

  watch(ref: ActorRef, notify: (exit: Exit) => void): Cancel {
    const { peers } = this.#kernel;
    const parent = peers[this.#kernel.threadOf(ref.id)];
    if (!parent) return this.watchOwn(ref.id, notify);
    const hear = async (exit: Exit) => {
      // The news comes by way of the parent, and must not overtake the actor's last mail.
      if (ref.thread !== parent.thread) await peers[ref.thread]?.confirm("ping");
      notify(exit);
    };
    const request = parent.call((id) => ["watch", ref.id, id]);
    request.promise.then(
      (exit) => hear(exit as Exit),
      (error: unknown) => (error === undefined ? undefined : hear({ reason: "lost", error })),
    );
    return () => request.giveUp(undefined);
  }

  /** Watches an actor whose parent is on this thread. */
  watchOwn(id: number, notify: (exit: Exit) => void): Cancel {
    const child = this.#child(id);
    const tie = child && (child.watchers ??= new List()).add(notify);
    if (!child) notify(this.epitaphs.get(id) ?? { reason: "gone" });
    return () => tie?.remove();
  }

  #child(id: number): Child | undefined {
    const local = this.cells.get(id)?.parent as Child | undefined;
    return local ?? this.#kernel.peers.find((peer) => peer?.children.get(id))?.children.get(id);
  }
}
