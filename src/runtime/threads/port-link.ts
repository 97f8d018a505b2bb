import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import type { Death, Frame, Link } from "../frames.ts";
import { copy, type ErrorNotes, reviveErrors } from "../value.ts";
import type { RunQueue } from "./run-queue.ts";

/** Large enough to spread the cost of a post, small enough to keep the other thread busy meanwhile. */
const BATCH = 64;

/** The host's word that a thread has died, with a port to its replacement. */
export interface Obituary {
  readonly death: Death;
  readonly port: MessagePort;
}

type Post = Frame[] | { frames: Frame[]; notes: ErrorNotes; obituary?: Obituary };

const resolved = Promise.resolve();

/** A link over a MessagePort. Frames go in batches, once this thread has nothing more to add. */
export class PortLink implements Link {
  notes: ErrorNotes = [];
  onObituary: ((obituary: Obituary) => void) | undefined;
  readonly #port: MessagePort;
  readonly #queue: RunQueue;
  readonly #lagMs: (() => number) | undefined;
  #frames: Frame[] = [];
  #flushDue = false;
  #receive: (frame: Frame) => void = () => {};

  /** `lagMs` is how long to hold each batch back, for a test under chaos. */
  constructor(port: MessagePort, queue: RunQueue, lagMs?: () => number) {
    this.#lagMs = lagMs;
    this.#port = port;
    this.#queue = queue;
  }

  open(receive: (frame: Frame) => void): void {
    this.#receive = receive;
    this.#port.on("message", (post: Post) => {
      this.#queue.startSlice();
      this.#unpack(post);
    });
  }

  post(frame: Frame): void {
    if (this.#frames.push(frame) >= BATCH) return this.#flush();
    if (this.#flushDue) return;
    this.#flushDue = true;
    const lag = this.#lagMs?.();
    if (lag) setTimeout(this.#flushNow, lag);
    else void resolved.then(this.#flushWhenIdle);
  }

  /** Goes in line with the frames, so that nothing sent after a death is met with the old link. */
  postObituary({ death, port }: Obituary): void {
    this.#flush({ death: copy(death, this.notes), port });
  }

  close(): void {
    for (let got = receiveMessageOnPort(this.#port); got; got = receiveMessageOnPort(this.#port)) {
      this.#unpack(got.message as Post);
    }
    this.#port.close();
  }

  /** A tick that is queued from a microtask runs after all of them. */
  readonly #flushWhenIdle = (): void => process.nextTick(this.#flushNow);

  readonly #flushNow = (): void => {
    this.#flushDue = false;
    if (this.#frames.length > 0) this.#flush();
  };

  #flush(obituary?: Obituary): void {
    const { notes } = this;
    const frames = this.#frames;
    this.#frames = [];
    if (notes.length === 0 && !obituary) return this.#port.postMessage(frames);
    this.notes = [];
    this.#port.postMessage({ frames, notes, obituary }, obituary ? [obituary.port] : []);
  }

  #unpack(post: Post): void {
    if (Array.isArray(post)) {
      for (const frame of post) this.#receive(frame);
      return;
    }
    reviveErrors(post.notes);
    this.#unpack(post.frames);
    if (post.obituary) this.onObituary?.(post.obituary);
  }
}
