// A server that wants its user to sign in prints a link, which is of no use with a part masked.

import type { Redactor } from './redactor.ts';

const LINK = /https?:\/\/[^\s/@"'<>\p{C}]+\/[^\s"'<>\p{C}]*/gu;
/** An authorization request is made for a browser. Its client id may be among the values that we hide elsewhere. */
const AUTHORIZATION_REQUEST = /[?&](?:response_type|redirect_uri|code_challenge|oauth_token|user_code)=/;
const CLIENT_SECRET = /[?&]client_secret=/;
const SIGN_IN_PATH =
  /^[^?#]*[/._-](?:o?auth2?|authori[sz]e|log-?in|sign-?in|sso|device|activate|verify|consent)(?:[/?#._-]|$)/i;
const INVITATION = /\b(?:visit(?:ing)?|open|go to|navigate|click|browser|(?:sign|log)[ -]?in)\b/i;
const COMPLAINT = /\b(?:error|failed|cannot|could not|unable)\b/i;
export const INVITATION_REACH = 200;

/** Redacts a server's stderr for its user's eyes. `earlier` is what came before it, as an invitation may be a line above. */
export function keepingSignInLinks(text: string, earlier: string, redactor: Redactor): string {
  let result = '';
  let done = 0;
  for (const { 0: link, index } of text.matchAll(LINK)) {
    const before = (earlier + text.slice(Math.max(index - INVITATION_REACH, 0), index)).trimEnd();
    const lead = before.slice(before.lastIndexOf('\n') + 1).slice(-INVITATION_REACH);
    const isRequest = AUTHORIZATION_REQUEST.test(link) && !CLIENT_SECRET.test(link);
    const isOffered = INVITATION.test(lead) || (SIGN_IN_PATH.test(link) && !COMPLAINT.test(lead));
    if (!isRequest && !isOffered) continue;
    result += redactor.text(text.slice(done, index)) + (isRequest ? link : redactor.maskKnown(link));
    done = index + link.length;
  }
  return result + redactor.text(text.slice(done));
}
