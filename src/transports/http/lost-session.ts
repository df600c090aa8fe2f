import { INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND } from '../../protocol/message.ts';
import type { ErrorReply } from './error-reply.ts';

/** These come from a method's handler, which shows that the session was found. */
const HANDLER_ERRORS: readonly unknown[] = [METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR];
/** Tools speak of sessions too: a browser's, a debugger's, a conference's. */
const ABOUT_A_SESSION = /session|not (?:yet )?initiali[sz]ed|no transport/i;
/** What only a transport says: the header's name, and the words of the SDK's examples. */
const ABOUT_THE_HTTP_SESSION = /mcp-session-id|no valid session id/i;

/** Sends a request that does nothing, the way that a refused one went. It gives the refusal, if that is refused too. */
export type SessionProbe = () => Promise<ErrorReply | undefined>;

export const isNotFound = ({ status }: ErrorReply): boolean => status === 404 || status === 410;

export const mentionsSession = ({ symptom }: ErrorReply): boolean => ABOUT_A_SESSION.test(symptom.httpBody ?? '');

/** Whether a server that had lost the session might reply like this. */
export function suggestsLostSession(refusal: ErrorReply): boolean {
  if (!refusal.symptom.sentSessionId) return false;
  const isFromHandler = HANDLER_ERRORS.includes(refusal.code);
  if (isNotFound(refusal)) return mentionsSession(refusal) || !isFromHandler;
  return refusal.status === 400 && mentionsSession(refusal) && !isFromHandler;
}

/** Whether a reply that suggests a lost session or a missing route could as well be a tool's, given after its work. */
export function couldBeFromHandler(refusal: ErrorReply, isAnswer: boolean): boolean {
  const { httpBody = '' } = refusal.symptom;
  if (isAnswer) return !ABOUT_THE_HTTP_SESSION.test(httpBody);
  return /^\s*\{/.test(httpBody) && !(refusal.symptom.sentSessionId && mentionsSession(refusal));
}

/** Whether the server turns away any request like this one, and so did not look at what this one asked. */
export async function refusesAll({ status }: ErrorReply, probe: SessionProbe): Promise<boolean> {
  const other = await probe();
  return (
    other !== undefined && other.code !== METHOD_NOT_FOUND && (other.status === status || suggestsLostSession(other))
  );
}
