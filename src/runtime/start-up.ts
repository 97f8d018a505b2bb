import { TroupeError } from "../protocol/errors.ts";
import type { ActorDefinition } from "./actor.ts";
import { ActorContext } from "./context.ts";
import { label } from "./faults.ts";
import type { Handlers, Life } from "./life.ts";
import { copy } from "./value.ts";

/** Begins an incarnation in order: its module, then its `setup`, then the children that `setup` spawned. */
export function startUp(life: Life): void {
  const { kernel, spec } = life.cell;
  const { definition } = spec;
  const loaded = "setup" in definition ? definition : kernel.host.load(definition);
  if (loaded instanceof Promise) setUpLater(life, loaded);
  else setUp(life, loaded);
}

function setUpLater(life: Life, loaded: Promise<ActorDefinition>): void {
  loaded.then(
    (definition) => {
      if (!life.ended) setUp(life, definition);
      life.cell.kernel.vitals.enter(0, 0);
    },
    (error: unknown) => life.cell.fail(life, error),
  );
}

function setUp(life: Life, definition: ActorDefinition): void {
  const { cell } = life;
  cell.kernel.vitals.enter(cell.accountable, 0);
  if (definition.closeWatch) cell.kernel.host.watchClosely();
  try {
    const ctx = new ActorContext(life, definition.supervision);
    const { argument, settings } = cell.spec;
    // The spec's own copy must reach the next start unchanged, if there can be one.
    const made = definition.setup(
      ctx,
      (settings.restart === "temporary" ? argument : copy(argument)) as never,
    );
    if (!(made instanceof Promise)) return adopt(life, made);
    made.then((handlers) => adopt(life, handlers)).catch((error: unknown) => cell.fail(life, error));
  } catch (error) {
    cell.fail(life, error);
  }
}

function adopt(life: Life, handlers: unknown): void {
  const { cell } = life;
  if (typeof handlers !== "object" || handlers === null) {
    throw new TroupeError(
      "bad_actor",
      `The setup of ${label(cell.spec.ref)} must return an object of handlers.`,
    );
  }
  life.handlers = handlers as Handlers;
  if (life.supervisor) life.supervisor.whenStarted(() => cell.open(life));
  else cell.open(life);
}
