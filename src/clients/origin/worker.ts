// Reading clients' files takes the schema and three parsers. In a thread of their own, they leave with it.
import { parentPort, workerData } from 'node:worker_threads';
import { lookUp } from './lookup.ts';

parentPort?.postMessage(lookUp(workerData));
