import type { ParsedLog } from '../log/parsed-log.ts';
import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

const BEFORE_STATUS = phrases()`
  HTTP(?:/[\d.]+| ?error| status)?  |  status(?:[ _]?code)?  |  code
  (?:returned|responded with|response|received|got)(?: an?)?(?: error)?  |  error(?: sending message)?`;
const AFTER_STATUS = phrases()`
  status  |  Unauthori[sz]ed  |  Authori[sz]ation Required  |  Forbidden  |  Bad[ ]  |  Not[ ]  |  Method Not
  Unsupported  |  Too Many  |  Internal Server  |  Service[ ]  |  Gateway  |  Client Error  |  Server Error
  Proxy Auth  |  Gone  |  Moved`;

/** The ways in which clients and libraries report one of these statuses. */
function status(codes: string): RegExp[] {
  const code = phrases()`(?<status>${codes})\b(?![.:]\d)`;
  return [
    phrases('i')`\b${BEFORE_STATUS}\\?["']?[ :=(']{1,4}${code}`,
    phrases('i')`\b${code}[ :(-]{1,3}${AFTER_STATUS}`,
  ];
}
/** A status that some other API gave the server says nothing of MCP's endpoint. */
function fromEndpoint({ url, httpStatus }: ParsedLog, whole: string): boolean {
  const endpoint = phrases('im')`
    POSTing to endpoint  |  SSE error  |  Streamable ?HTTP  |  Cannot (?:POST|GET)  |  sending message
    status connecting  |  ^(?:< )?HTTP[/ ]  |  /(?:mcp|sse|messages)\b`;
  return url !== undefined || httpStatus !== undefined || endpoint.test(whole);
}

/** The legacy transport posts a message only after its stream has opened a session. */
const HAD_SESSION = /mcp-session-id|[?&]session_?id=|Sse\w{0,9}Transport\W.{0,80}send|→Remote\] tools\/call/i;

const SESSION_FIX = 'Connect again without the old session id. A supervised server does this by itself.';

const REGISTRATION =
  /dynamic (?:client )?registration|client registration|register with .{0,80}sign-in|\bregisterClient\b/i;

export const HTTP_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'auth-required',
    example: 'Error: the service does not support dynamic client registration',
    match: [REGISTRATION, /\bServerError\b/],
    when: (_log, whole) => REGISTRATION.test(whole) && /error|fail|could|cannot/i.test(whole),
    summary: 'The sign-in could not begin, as the service would not register this client.',
    fix: 'Give the server a token in a header, or register an OAuth client with the service and sign in with its id.',
  },
  {
    cause: 'auth-required',
    example: 'Error: invalid_grant: Token has been expired or revoked',
    match:
      /\binvalid_grant\b|refresh token.{0,40}(?:expired|revoked|invalid|reused)|Token has been expired or revoked/i,
    summary: 'The saved sign-in<< for {peer}>> is no longer accepted<< ({oauthError})>>.',
    fix: 'Sign in again<<: run `{loginCommand}`>>.',
  },
  {
    cause: 'session-expired',
    example: 'Error: HTTP 404: Unknown or expired MCP session',
    match: phrases('i')`
      session(?:[ _-]?id)?\b.{0,60}\b(?:not found|expired|invalid|unknown|terminated|no longer|not (?:valid|recogni[sz]ed)|does not exist)
      (?:no valid|invalid|unknown|expired|could not find|no (?:active|such)|no transport found for) (?:or \w+ )?(?:mcp[ -])?session`,
    when: ({ sentSessionId }, whole) =>
      sentSessionId !== false &&
      !/\b40[13]\b(?!.{0,30}session not found)|session token|\b(?:log|sign) ?in\b|\bSSO\b|\bOAuth\b|authenticate/i.test(
        whole,
      ),
    summary: 'The server<< at {peer}>> has forgotten the session, as it does when it restarts.',
    fix: SESSION_FIX,
    transient: true,
  },
  {
    cause: 'session-expired',
    example: { stderr: 'Error POSTing to endpoint (HTTP 404): Not Found', phase: 'running' },
    match: [...status('404|410'), /Server not initialized|Received request before initialization/],
    when: (log, whole) =>
      (log.sentSessionId ?? (log.phase === 'running' || HAD_SESSION.test(log.log))) &&
      fromEndpoint(log, whole) &&
      !whole.includes('-32601'),
    summary: 'The server<< at {peer}>> has forgotten the session<< (HTTP {status})>>, as it does when it restarts.',
    fix: SESSION_FIX,
    transient: true,
  },
  {
    cause: 'auth-required',
    example: { stderr: 'Error: HTTP 401', hasRefreshToken: true },
    match: [...status('401'), /\binvalid_token\b/],
    // A pasted log does not say whether there is a refresh token, and most sign-ins have one.
    when: ({ hasRefreshToken, httpStatus, phase }, whole) =>
      hasRefreshToken ??
      (httpStatus === undefined && phase === 'running' && /invalid_token.{0,100}expired/.test(whole)),
    summary: 'The access token for {peer|the server} has expired<< ({oauthError})>>, and has not been refreshed yet.',
    fix: 'Try again, which refreshes it. If that keeps failing, sign in again<< with `{loginCommand}`>>.',
    transient: true,
  },
  {
    cause: 'unreachable',
    example: 'Non-200 status code (429)',
    match: [...status('429'), /rate limit (?:exceeded|reached)|Too Many Requests/i],
    summary: 'Requests to {peer|the service} are being rate-limited<< (HTTP {status})>>.',
    fix: 'Wait<< {retryAfter} seconds>>, then try again.',
    transient: true,
  },
  {
    cause: 'auth-required',
    example: 'Error: Request failed with status code 403',
    match: [...status('401|403|407'), /\binvalid_(?:token|client)\b|\binsufficient_scope\b/],
    summary: 'Access to {peer|the service} was refused<< with HTTP {status}>><< ({oauthError})>>.',
    fix: "Sign in<< (run `{loginCommand}`)>>, or put a valid token in the server's config<<, with the scope {scope}>>.",
  },
  {
    cause: 'unreachable',
    example: 'Error: 502 Bad Gateway',
    match: [...status('5\\d\\d|408'), /Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out/i],
    summary: 'The service<< at {peer}>> is down or overloaded<< (HTTP {status})>>.',
    fix: 'Try again<< in {retryAfter} seconds>>; if it lasts, the fault is at their end.',
    transient: true,
  },
  {
    cause: 'protocol-error',
    example: 'Error POSTing to endpoint (HTTP 308)',
    match: status('30[12378]'),
    when: fromEndpoint,
    summary: 'The server<< at {peer}>> redirects to {location|another address} (HTTP {status}).',
    fix: "If you trust that address and it is the MCP endpoint, put it in the server's entry.",
  },
  {
    cause: 'protocol-error',
    example: 'Error: Cannot POST /sse',
    match: [...status('404|405|410'), /Cannot (?:POST|GET) \//],
    when: fromEndpoint,
    summary: 'There is no MCP endpoint for this transport at {peer|that URL}<< (HTTP {status})>>.',
    fix: 'Check the URL and the transport: /mcp usually means streamable HTTP, and /sse the legacy SSE transport.',
  },
  {
    cause: 'protocol-error',
    example: 'Error POSTing to endpoint (HTTP 415): Unsupported Media Type',
    match: status('400|406|415|422'),
    when: fromEndpoint,
    summary: 'The server<< at {peer}>> refused the form of the request (HTTP {status}).',
    fix: 'Check the transport, the headers and the protocol version that it expects.',
  },
];

/** A sign-in is pending, or credentials were refused without an HTTP status. */
export const SIGN_IN_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'auth-required',
    example: 'Error: the notes MCP server is not signed in',
    match: /(?<name>[\w.-]{1,60}) MCP server is not (?:logged|signed) in/,
    summary: 'The client has no sign-in for the server {name}.',
    fix: 'Sign in to it from the client<<: run `{loginCommand}`>>.',
    evenIfAlive: true,
  },
  {
    cause: 'auth-required',
    example: 'Please authorize this client by visiting: https://auth.example.com/authorize',
    match: phrases('i')`
      authori[sz]e this (?:client|app)
      Waiting for (?:\w+ )?(?:authori[sz]ation|authentication|sign-?in|login|OAuth)
      (?:visit|open|go to)\b.{0,120}\bto (?:authori[sz]e|authenticate|sign in|log ?in)
      To sign in, use a web browser  |  login/device`,
    summary: 'The server is waiting for you to sign in<< at {signInUrl}>>.',
    fix: 'Finish the sign-in in the browser. Do not restart the server meanwhile: that spoils the pending one.',
    evenIfAlive: true,
  },
  {
    cause: 'auth-required',
    example: "Error: Login failed for user 'reader'.",
    match: phrases()`
      (?:Access denied|Login failed|[Pp]assword authentication failed) for user  |  WRONGPASS  |  NOAUTH  |  ORA-01017
      Mongo\w{0,20}Error: (?:bad auth|Authentication failed)`,
    summary: 'The database refused the login.',
    fix: "Correct the database's user name and password in the server's settings or its connection string.",
  },
  {
    cause: 'auth-required',
    example: 'Error: OAuth authorization required',
    match: [
      phrases('i')`
        \bUnauthori[sz]ed(?:Error)?\b  |  \bUnauthenticated\b  |  AuthenticationError
        authentication (?:failed|required|error)  |  Auth required  |  failed to authenticate  |  Bad credentials
        invalid_auth  |  not_authed  |  token_(?:revoked|expired)  |  not (?:logged|signed) in  |  not authenticated
        needs authentication`,
      phrases('i')`
        \b(?:invalid|incorrect|expired|revoked) (?:\w+ ){0,2}(?:api[ _-]?key|(?:access|auth|bearer|API) token|credentials)
        (?<!unexpected )\b(?:token|api[ _-]?key|credentials|SSO session)\b.{0,60}\b(?:expired|revoked|is invalid|not valid)
        ExpiredToken`,
      phrases()`
        Permission denied \(publickey
        could not read Username  |  Unable to locate credentials  |  DefaultCredentialsError
        Could not load the default credentials  |  [Rr]un:? [\`'"]?[\w -]{1,60} (?:login|auth)\b`,
      phrases('i')`
        authori[sz]ation (?:error|(?:with .{1,40} )?failed|required)  |  token (?:exchange|refresh) failed
        failed to refresh (?:\w+ ){0,2}token  |  \blogin required  |  requires (?:an )?authenticat`,
      phrases('i')`
        \b(?:missing|no|invalid) (?:\w+ ){0,3}(?:authori[sz]ation header|bearer token)  |  \bAuthRequired\b
        \b(?:please|must|need to) (?:re-?)?(?:log ?in|sign ?in|authenticate)\b(?! the)
        \b(?:OAuth|login) session.{0,20}expired`,
      /\brun (?:\w+ ){0,2}['"`]?(?:auth|login)['"`]? (?:argument|command|first)|\bOAuth (?:keys?|client|credentials)(?: file)? not found/i,
    ],
    summary: 'The credentials<< for {peer}>> are missing, expired or refused.',
    fix: "Sign in again, or put a valid key in the server's config.",
  },
];
