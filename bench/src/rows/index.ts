import type { Row } from "../harness/row.ts";
import { lifecycleRows } from "./lifecycle.ts";
import { messageRows } from "./messages.ts";
import { runRows } from "./runs.ts";
import { threadRows } from "./threads.ts";

export const rows: readonly Row[] = [...messageRows, ...lifecycleRows, ...threadRows, ...runRows];
