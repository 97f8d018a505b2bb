#!/usr/bin/env node
import { fail, finish } from "./exit.ts";
import { claimStandardOutput } from "./output.ts";
import { dispatch } from "./program.ts";

const args = process.argv.slice(2);
// Read ahead of the parser, so that its own complaints come as JSON too.
const json = args.includes("--json");

claimStandardOutput();
await dispatch(args)
  .then((reply) => finish(reply, json))
  .catch((error: unknown) => fail(error, json));
