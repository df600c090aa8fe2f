import type { ACTIONS } from '../../server/api/actions.ts';
import type { ApiEndpoint } from '../../server/api/endpoint.ts';
import type { READS } from '../../server/api/reads.ts';
import { knowsToken } from '../../shared/proof.ts';
import { ask } from '../base/question.tsx';
import { Store } from '../base/store.ts';
import { token } from './token.ts';

export type Reads = typeof READS;
export type Actions = typeof ACTIONS;
export type InputOf<E> = E extends ApiEndpoint<infer Input, unknown> ? Input : never;
export type OutputOf<E> = E extends ApiEndpoint<never, infer Output> ? Output : never;

export const isOnline = new Store(true);
/** The holder of the port does not know this tab's token. */
export const isRefused = new Store(false);
/** Counts finished actions, after each of which all that is shown is read again. */
export const changes = new Store(0);

/** The page as a whole says why, so a poll need not. */
export class Unavailable extends Error {}
export class ConsentDeclined extends Error {}

async function reached<T>(request: Promise<T>): Promise<T> {
  try {
    const answer = await request;
    isOnline.set(true);
    return answer;
  } catch {
    isOnline.set(false);
    throw new Unavailable('The manager does not answer.');
  }
}

export async function openRequest<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await reached(fetch(path, init));
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** The port can change hands at any moment, so its holder proves itself before each use of the token. */
export async function unlockedRequest<T>(path: string, body?: unknown): Promise<T> {
  const secret = token.value;
  const isTrusted = secret !== null && (await reached(knowsToken(`${location.origin}/`, secret)));
  isRefused.set(secret !== null && !isTrusted);
  if (!isTrusted) throw new Unavailable('The dashboard is locked.');
  const headers = { Authorization: `Bearer ${secret}`, 'Content-Type': 'application/json' };
  return openRequest(path, { headers, ...(body !== undefined && { method: 'POST', body: JSON.stringify(body) }) });
}

/** Runs an action, putting its questions to the user. `agreed` gathers the answers, for a later step to reuse. */
export async function act<Name extends keyof Actions>(
  name: Name,
  input: InputOf<Actions[Name]>,
  agreed: string[] = [],
): Promise<OutputOf<Actions[Name]>> {
  type Reply = { question: string } | { result: OutputOf<Actions[Name]> };
  const reply = await unlockedRequest<Reply>(`/api/${name}`, { input, agreed }).finally(() =>
    changes.set(changes.value + 1),
  );
  if ('result' in reply) return reply.result;
  await insist({ title: 'Your yes is needed', text: reply.question, yes: 'Yes, go ahead' });
  agreed.push(reply.question);
  return act(name, input, agreed);
}

/** Asks, and ends the click's work quietly unless the answer is yes. */
export async function insist(question: Parameters<typeof ask>[0]): Promise<void> {
  if (!(await ask(question))) throw new ConsentDeclined();
}
