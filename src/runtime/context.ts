import type {
  ActorDefinition,
  ActorRef,
  Cancel,
  Context,
  Exit,
  Later,
  SendOptions,
  SpawnOptions,
} from "./actor.ts";
import { cancelled, stopped } from "./faults.ts";
import type { Kernel } from "./kernel.ts";
import type { Life } from "./life.ts";
import type { Supervision } from "./restart.ts";
import { type Elders, eldersOfChildren } from "./spec.ts";
import { Supervisor } from "./supervisor.ts";
import { PendingReply, rethrow, startTask, type Work } from "./task.ts";
import type { Topic } from "./topic.ts";

/** The `ctx` of one incarnation. Types are checked by the `Context` interface; this only does the work. */
export class ActorContext implements Context<never> {
  readonly #life: Life;
  readonly #supervision: Supervision | undefined;
  #elders: Elders | undefined = undefined;

  constructor(life: Life, supervision: Supervision | undefined) {
    this.#life = life;
    this.#supervision = supervision;
  }

  get self(): ActorRef<never> {
    return this.#life.cell.spec.ref as ActorRef<never>;
  }

  get signal(): AbortSignal {
    return this.#life.scope.signal;
  }

  get #kernel(): Kernel {
    return this.#life.cell.kernel;
  }

  spawn<H>(definition: ActorDefinition<H>, argument?: unknown, options?: SpawnOptions): ActorRef<H> {
    const life = this.#life;
    if (life.closing) throw stopped(this.self);
    life.supervisor ??= new Supervisor(this.#kernel, this.#supervision ?? {}, (error) =>
      life.cell.fail(life, error),
    );
    this.#elders ??= eldersOfChildren(life.cell.spec);
    const spec = this.#kernel.registry.specify(definition, argument, options, this.#elders);
    life.supervisor.add(spec, life.handlers === undefined);
    return spec.ref as ActorRef<H>;
  }

  tell(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): void {
    const { cell, ended } = this.#life;
    if (!ended) cell.kernel.router.tell(ref, name, payload, options, cell.kernel.router.senderId(cell.id));
  }

  ask(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): Promise<never> {
    const life = this.#life;
    if (life.ended) return Promise.reject(cancelled());
    return this.#kernel.router.request(
      "ask",
      ref,
      name,
      payload,
      options,
      life.cell.id,
      life.busy ? life : undefined,
    );
  }

  send(ref: ActorRef, name: string, payload?: unknown, options?: SendOptions): Promise<void> {
    if (this.#life.ended) return Promise.reject(cancelled());
    return this.#kernel.router.request("send", ref, name, payload, options, this.#life.cell.id);
  }

  sleep(ms: number): Promise<void> {
    const life = this.#life;
    // An `onStop` hook may still sleep, though the actor's other work is over.
    return this.#kernel.timers.sleep(ms, life.closing && !life.ended ? undefined : life.scope);
  }

  stop(): void;
  stop(ref: ActorRef): Promise<void>;
  stop(ref?: ActorRef): Promise<void> | void {
    const { cell, closing, ended } = this.#life;
    if (!ref) return closing ? undefined : cell.quit();
    if (ended) return Promise.resolve();
    const gone = cell.kernel.registry.stop(ref);
    // An actor that waited for its own end would never reach it.
    return ref.id === this.self.id ? Promise.resolve() : gone;
  }

  watch(ref: ActorRef, listener?: (exit: Exit) => unknown): Cancel {
    const hear =
      listener ??
      ((exit: Exit) => {
        throw stopped(ref, exit);
      });
    return this.#once(hear, (post) => this.#kernel.registry.watch(ref, post));
  }

  after(ms: number, callback: () => unknown): Cancel {
    const { timers } = this.#kernel;
    return this.#once<void>(callback, (post) => {
      const timer = timers.after(ms, post);
      return () => timers.cancel(timer);
    });
  }

  every(ms: number, callback: () => unknown): Cancel {
    // The next tick is set when this one is handled, so ticks never pile up behind a slow handler.
    const tick = () => {
      cancel = this.after(ms, tick);
      return callback();
    };
    let cancel = this.after(ms, tick);
    return () => cancel();
  }

  task<Value>(work: Work<Value>, onResult?: (value: Value) => unknown, onFailure = rethrow): Cancel {
    return this.#once<() => unknown>(
      (settle) => settle(),
      (post) =>
        startTask(
          this.#life,
          work,
          (value) => post(() => onResult?.(value)),
          (error) => post(() => onFailure(error)),
        ),
    );
  }

  later<Value>(work: Work<Value>): Later<Value> {
    return new PendingReply(this.#life, work) as unknown as Later<Value>;
  }

  onStop(hook: () => unknown): void {
    (this.#life.hooks ??= []).push(hook);
  }

  publish(topic: Topic<unknown>, event: unknown): void {
    if (!this.#life.ended)
      this.#kernel.topics.publish(topic.name, event, this.#kernel.router.senderId(this.self.id));
  }

  subscribe<Event>(topic: Topic<Event>, listener: (event: Event) => unknown): Cancel {
    const life = this.#life;
    if (life.closing) return () => {};
    let active = true;
    const hear = (event: Event) => (active ? listener(event) : undefined);
    const leave = this.#kernel.topics.subscribe(topic.name, {
      cell: life.cell,
      hear: (event) => life.post(hear, event),
    });
    const cancel = () => {
      active = false;
      tie?.remove();
      leave();
    };
    const tie = life.scope.add(cancel);
    return cancel;
  }

  now(): number {
    return this.#kernel.host.now();
  }

  random(): number {
    return this.#kernel.host.random();
  }

  /** Starts something that will come back once as a message. A cancel holds even if that message is already queued. */
  #once<Event>(callback: (event: Event) => unknown, begin: (post: (event: Event) => void) => Cancel): Cancel {
    const life = this.#life;
    const { scope } = life;
    let active = !scope.closed;
    if (!active) return () => {};
    const hear = (event: Event) => {
      if (!active) return undefined;
      tie?.remove();
      return callback(event);
    };
    const undo = begin((event) => life.post(hear, event));
    const stop = () => {
      active = false;
      undo();
    };
    const tie = scope.add(stop);
    return () => {
      tie?.remove();
      stop();
    };
  }
}
