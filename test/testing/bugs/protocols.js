// Races in protocols, between messages and timers.
import assert from "node:assert/strict";
import { chores, party, times } from "./parts.js";

/** A candidate that is short of votes asks again, and counts a repeated vote twice. */
export const twoLeaders = (fixed) => async (system) => {
  const leaders = new Set();
  const voter = {
    name: "voter",
    setup: (ctx, choice) => ({
      canvass(candidate) {
        choice ??= candidate.id;
        if (choice === candidate.id) ctx.tell(candidate, "vote", ctx.self.id);
      },
    }),
  };
  const voters = times(3, () => system.spawn(voter));
  const candidate = {
    name: "candidate",
    setup(ctx) {
      const votes = [];
      const canvass = async () => {
        for (const to of voters) await ctx.ask(to, "canvass", ctx.self);
      };
      return {
        stand(errands) {
          ctx.after(10, () => leaders.has(ctx.self.id) || canvass());
          return chores(ctx, errands).then(canvass);
        },
        vote(from) {
          // With its own vote, two of the other four are a majority of five.
          if (!(fixed && votes.includes(from)) && votes.push(from) >= 2) leaders.add(ctx.self.id);
          assert.ok(leaders.size <= 1, "one term has two leaders");
        },
      };
    },
  };
  for (const errands of [0, 1]) system.tell(system.spawn(candidate), "stand", errands);
  await system.sleep(50);
};

/** A dead node's last report arrives after the news of its death, so its copy is never replaced. */
export const ghostReplica = (fixed) => async (system) => {
  const living = new Set();
  const node = {
    name: "node",
    setup(ctx, network) {
      living.add(ctx.self.id);
      const stopReporting = ctx.every(10, () => ctx.tell(network, "forward", ctx.self.id));
      return {
        die() {
          stopReporting();
          living.delete(ctx.self.id);
        },
      };
    },
  };
  const manager = system.spawn({
    name: "manager",
    setup(ctx) {
      const [holders, dead] = [new Set(), new Set()];
      const network = ctx.spawn({
        name: "network",
        setup: (own) => ({ forward: (id) => own.tell(ctx.self, "report", id) }),
      });
      const repair = () =>
        times(3 - holders.size, () => ctx.spawn(node, network)).map((ref) => (holders.add(ref.id), ref));
      const nodes = repair();
      ctx.every(25, repair);
      return {
        nodes: () => nodes,
        report(id) {
          if (!(fixed && dead.has(id))) holders.add(id);
        },
        died(id) {
          holders.delete(id);
          dead.add(id);
        },
      };
    },
  });
  const [victim] = await system.ask(manager, "nodes");
  await party(system, "detector", async (ctx) => {
    await ctx.sleep(10);
    await ctx.ask(victim, "die");
    await chores(ctx, 1);
    await ctx.ask(manager, "died", victim.id);
  });
  await system.sleep(45);
  assert.equal(living.size, 3, "the lost replica was never replaced");
};

/** A grinder's timer outruns the controller that should stop it, and the next one takes "not 0" for "has beans". */
export const failoverOvershoot = (fixed) => async (system) => {
  const grinder = system.spawn(
    {
      name: "grinder",
      setup(ctx, beans) {
        let stop;
        return {
          level: () => beans,
          start(controller) {
            assert.ok(beans > 0, "the grinder was started with no beans");
            stop = ctx.every(10, () => --beans === 0 && ctx.tell(controller, "empty"));
          },
          stop: () => stop?.(),
        };
      },
    },
    2,
  );
  const controller = {
    name: "controller",
    setup(ctx) {
      let retired = false;
      return {
        async brew() {
          await ctx.ask(grinder, "stop");
          const level = await ctx.ask(grinder, "level");
          if (fixed ? level > 0 : level !== 0) await ctx.ask(grinder, "start", ctx.self);
        },
        empty: () => retired || ctx.ask(grinder, "stop"),
        retire() {
          retired = true;
        },
      };
    },
  };
  const first = system.spawn(controller);
  await system.ask(first, "brew");
  await party(system, "failover", async (ctx) => {
    await ctx.sleep(20);
    await chores(ctx, 1);
    await ctx.ask(first, "retire");
    await ctx.sleep(15);
    await ctx.ask(ctx.spawn(controller), "brew");
  });
};
