import { workerData } from "node:worker_threads";
import { expose, type Endpoint } from "comlink";

expose((payload: unknown) => payload, workerData as Endpoint);
