import type { Message } from '../protocol/message.ts';

declare const minted: unique symbol;

/** Proof that someone asked. Nothing starts a host service without one, and only this file can make one. */
export interface Demand {
  readonly [minted]: true;
  /** What asked, for the record. */
  readonly cause: string;
}

/** Named one by one, as clients also send subscriptions, task listings and methods of their own without being asked. */
const CALLS = new Set(['tools/call', 'prompts/get', 'resources/read', 'completion/complete']);

/** For a message as it comes from a client. */
export function demandOf({ kind, method }: Message): Demand | undefined {
  return kind === 'request' && CALLS.has(method) ? ({ cause: method } as Demand) : undefined;
}

/** For a user who asked for the start itself. */
export function explicitDemand(front: 'command line' | 'dashboard'): Demand {
  return { cause: `the ${front}` } as Demand;
}
