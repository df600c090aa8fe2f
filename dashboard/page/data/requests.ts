import { Blocked } from '../../../src/core/ways.ts';
import type { ACTIONS } from '../../server/api/actions.ts';
import type { ApiEndpoint } from '../../server/api/endpoint.ts';
import type { READS } from '../../server/api/reads.ts';
import { BROWSER_HEADER, challenge, NONCE_HEADER, portOf, SIGNATURE_HEADER, signed } from '../../shared/proof.ts';
import { ask } from '../base/question.tsx';
import { Store } from '../base/store.ts';
import { askForWay } from '../base/way-question.tsx';
import { browserKey, dropKey } from './browser-key.ts';

export type Reads = typeof READS;
export type Actions = typeof ACTIONS;
export type InputOf<E> = E extends ApiEndpoint<infer Input, unknown> ? Input : never;
export type OutputOf<E> = E extends ApiEndpoint<never, infer Output> ? Output : never;

export const isOnline = new Store(true);
/** Why the page is locked, where the user may not expect it. */
export const lockReason = new Store<string | undefined>(undefined);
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
  } catch (error) {
    if (error instanceof DOMException && error.name === 'AbortError') throw error;
    isOnline.set(false);
    throw new Unavailable('The manager does not answer.');
  }
}

async function bodyOf<T>(response: Response): Promise<T> {
  const body = await response.json();
  if (!response.ok) throw body.ways?.length ? new Blocked(body.error, ...body.ways) : new Error(body.error);
  return body;
}

export const posting = (body: unknown): RequestInit => ({ method: 'POST', body: JSON.stringify(body) });

export async function openRequest<T>(path: string, init?: RequestInit): Promise<T> {
  return bodyOf(await reached(fetch(path, init)));
}

/** The port can change hands at any moment, so its holder proves itself before each request. */
async function signedFetch(path: string, init?: RequestInit): Promise<Response> {
  const own = browserKey.value;
  const nonce = own && (await reached(challenge(`${location.origin}/`, own.key, own.id)))?.get(NONCE_HEADER);
  if (own && !nonce) {
    lockReason.set('This browser was locked, or another program has held the port.');
    // At the next reload, a stranger's page could use the key.
    await dropKey(own);
  }
  if (!own || !nonce) throw new Unavailable('The dashboard is locked.');
  const signature = await signed(own.key, 'browser', portOf(location.origin), nonce);
  const headers = { [BROWSER_HEADER]: own.id, [NONCE_HEADER]: nonce, [SIGNATURE_HEADER]: signature };
  return reached(fetch(path, { ...init, headers }));
}

export async function unlockedRequest<T>(path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const init = { ...(body !== undefined && posting(body)), signal };
  const response = await signedFetch(path, init);
  // A manager that took over after the proof has refused the request unread.
  return bodyOf(response.status === 401 ? await signedFetch(path, init) : response);
}

/**
 * Runs an action, putting its questions and its ways past a failure to the user. `agreed` gathers the answers and
 * `input` the choices, for a later step to reuse.
 */
export async function act<Name extends keyof Actions>(
  name: Name,
  input: InputOf<Actions[Name]>,
  agreed: string[] = [],
  signal?: AbortSignal,
): Promise<OutputOf<Actions[Name]>> {
  type Reply = { question: string } | { result: OutputOf<Actions[Name]> };
  const reply = await unlockedRequest<Reply>(`/api/${name}`, { input, agreed }, signal)
    .finally(() => changes.set(changes.value + 1))
    .catch((error: unknown) => (error instanceof Blocked ? error : Promise.reject(error)));
  if (reply instanceof Blocked) {
    const fields = await askForWay(reply);
    if (!fields) throw new ConsentDeclined();
    return act(name, Object.assign(input as object, fields) as typeof input, agreed, signal);
  }
  if ('result' in reply) return reply.result;
  await insist({ title: 'Your yes is needed', text: reply.question, yes: 'Yes, go ahead' });
  agreed.push(reply.question);
  return act(name, input, agreed, signal);
}

/** Asks, and ends the click's work quietly unless the answer is yes. */
export async function insist(question: Parameters<typeof ask>[0]): Promise<void> {
  if (!(await ask(question))) throw new ConsentDeclined();
}
