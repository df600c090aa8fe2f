import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';
import { RESTART } from '../verdict.ts';

/** The framing of language servers, as a client or the server itself complains of it. */
export const HEADER_FRAMING_RULE: DiagnosisRule = {
  cause: 'protocol-error',
  example: 'Error: Missing Content-Length header',
  match: [
    /"Content-Le[^"\n]{0,30}"(?:\.\.\.)? is not valid JSON|(?:parse message|input_value|non-JSON line on stdout)\W{1,5}Content-Length: \d/,
    /(?:missing|no|must provide a|expected|without) (?:an? |the )?['"`]?Content-Length['"`]? (?:header|property)/i,
  ],
  when: ({ url }, whole) => url === undefined && !/\bHTTP\b|\b411\b|https?:\/\/(?!errors\.pydantic)/.test(whole),
  summary: 'The server frames its messages with Content-Length headers, and MCP takes one message a line.',
  fix: 'Upgrade the server, or have it read and write newline-delimited JSON.',
  evenIfAlive: true,
};

/** Client and server run, and don't understand each other. */
export const PROTOCOL_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'protocol-error',
    example: 'Error: unknown variant `server/discover`',
    match: /server\/discover/,
    when: (_log, whole) =>
      /error|expect|invalid|unknown|unsupported|panic/i.test(whole) && !/-32601|Method not found/.test(whole),
    summary: 'The server is of the older protocol generation and gave up when server/discover came before initialize.',
    fix: 'Start it again and send initialize first, as a supervised server does. Upgrading the server also ends this.',
    transient: true,
  },
  {
    cause: 'protocol-error',
    example: 'Error: expect initialized request, but received: CustomRequest { method: "initialize" }',
    match: /(?:ExpectedInitiali[sz]e|expect(?:ed)? initiali[sz]ed? request)[\s\S]{0,400}method\W{1,9}initialize\\?"/i,
    summary: "The server was sent initialize first, as it should be, and could not read this client's form of it.",
    fix: 'Use another release of the server, as its MCP SDK does not fit this client. Reconnecting will not help.',
    startupOnly: true,
  },
  {
    cause: 'protocol-error',
    example: 'RuntimeError: Received request before initialization was complete',
    match: phrases('i')`
      ExpectedInitiali[sz]e  |  expect(?:ed)? initiali[sz]ed? (?:request|notification)
      Received request before initialization  |  invalid during session initialization
      Server (?:already|not) initialized  |  Already connected to a transport  |  duplicate "?initialize`,
    // Over HTTP, in mid-session, it means that the server has restarted.
    when: ({ phase }, whole) => phase !== 'running' || !/\bHTTP\b|Bad Request/.test(whole),
    summary: 'The server got its messages in an order that it does not accept.',
    fix: 'Reconnect, so that the handshake is made afresh. Upgrade the server if it recurs.',
    transient: true,
  },
  {
    cause: 'protocol-error',
    example: "Error: Server's protocol version is not supported: 2031-01-01",
    match:
      /unsupported (?:MCP[ -])?protocol[ -]?version|protocol[ _]?version.{0,40}(?:not supported|mismatch|unsupported)|-32022\b/i,
    summary: 'Client and server have no protocol version in common.',
    fix: 'Upgrade the older of the two.',
  },
  {
    cause: 'protocol-error',
    example: 'MCP error -32601: Method not found: initialize',
    match: /-32601\b.{0,60}\binitialize|\binitialize\b.{0,60}(?:-32601|Method not found)/,
    summary: 'The server does not know initialize: it speaks only the newer protocol generation, or no MCP.',
    fix: 'Upgrade the client, or use a release of the server that still has the handshake.',
  },
  {
    cause: 'protocol-error',
    example: 'API Error: tools.17.custom.input_schema: input_schema does not support oneOf',
    match: [
      phrases()`
        input_schema  |  functionDeclaration  |  Invalid schema for (?:function|tool)
        tools(?:\.\d+|\[\d+\])\.[\w.]{0,40}(?:name|parameters|function_declarations)  |  Failed to validate tool
        Tools? names? (?:must be unique|may only contain)  |  tool parameters array type must have items`,
      /(?:can't|cannot|could not) resolve reference #\/|no schema with key or ref|function_declarations\[\d|Invalid 'tools\[\d/i,
      phrases('i')`
        \b(?:input|output)Schema\b[\s\S]{0,200}(?:invalid|expected|must|required)
        (?:invalid|expected)[\s\S]{0,200}\b(?:input|output)Schema\b  |  invalid tool name
        tool name.{0,100}(?:invalid|too long|exceeds|must match)`,
    ],
    summary: "The client rejected a tool's {schemaField|name or schema}.",
    fix: 'Probe the server to find the tool, and hide it until the server is fixed.',
  },
  {
    cause: 'protocol-error',
    example: 'Error: Tool search has an output schema but did not return structured content',
    match: [
      /did not match any variant of untagged enum \w*(?:JsonRpc|ServerResult)|Server does not support \w+ \(required for/i,
      /error decoding response body, when send initialize|has an output schema but did not return|Structured content does not match/,
    ],
    summary: "The client could not accept the server's reply.",
    fix: 'Upgrade the server and the client. A probe shows what the server answers.',
  },
  {
    cause: 'protocol-error',
    example: 'Error: Received a response for an unknown message ID: 7',
    match: /Received a (?:progress notification|response) for an unknown (?:token|message ID)/,
    summary: 'The server sent a message about a request that the client had already closed.',
    fix: 'Reconnect. If it recurs, upgrade the server.',
    transient: true,
    weak: true,
  },
];

/** Comes after the HTTP statuses, since a refusal or an outage is often a page of the wrong type too. */
export const WRONG_TRANSPORT_RULE: DiagnosisRule = {
  cause: 'protocol-error',
  example: 'Error: Unexpected content type: text/html',
  match: phrases('i')`
    (?:Invalid|Unexpected|Unsupported) ?content[ -]?type  |  Content-Type to contain
    must accept (?:both )?(?:application/json|text/event-stream)  |  wrong[ _]version[ _]number
    packet[ _]length[ _]too[ _]long  |  \bHPE_[A-Z]  |  HTTP response to HTTPS client
    Endpoint origin does not match  |  Method not allowed`,
  summary: 'What answers<< at {peer}>> does not speak this MCP transport.',
  fix: 'Check the URL, its scheme and the transport (streamable HTTP or legacy SSE).',
};

/** A client's complaint about a line that was not JSON-RPC. A fatal error, if there is one, matters more. */
export const STRAY_OUTPUT_RULE: DiagnosisRule = {
  cause: 'stdout-pollution',
  example: 'Error in MCP: JSON Parse error: Unexpected identifier "Ready"',
  match: [
    /Unexpected token .{1,12}, ?(?:\.\.\.)?".{0,60}?"(?:\.\.\.)? is not valid JSON/,
    phrases()`
      Failed to parse (?:MCP )?message\b  |  Unrecognized key\(s\) in object: .{0,60}'(?:level|timestamp|msg)'
      Invalid JSON: (?:EOF|expected|trailing)  |  Ignoring non-JSON line on stdout`,
    phrases('i')`
      \b(?:in|after) JSON at position  |  Error processing inbound message
      Failed to (?:parse|deserialize) JSON-?RPC ?message  |  Invalid JSON: .{0,80}input_value
      serde error (?:expected|trailing|invalid|EOF)
      invalid character '.{1,4}' (?:looking for beginning of|after top-level) value`,
    phrases()`
      (?:Client error|Error (?:in|from) MCP|Connection error|^\[error\] ?(?=Unexpected)).{0,60}(?:Unexpected end of JSON|JSON Parse error)
      \bJsonParseException: Un(?:expected|recognized)  |  is an invalid start of a value`,
    /invalid_union[\s\S]{0,600}(?:"jsonrpc"|expected \\?"2\.0|"unrecognized_keys")/,
  ],
  // A server that fails to parse its own config file says the same.
  when: (_log, whole) =>
    !/<!DOCTYPE|<html/i.test(whole) &&
    (!/^\s+at /m.test(whole) || /deserialize\w{0,9}Message|ReadBuffer|StdioClientTransport|-32700/.test(whole)),
  summary: 'The server writes text that is not JSON-RPC to stdout.',
  fix: 'Have the server log to stderr. Or adopt it, which puts a relay in between that sets such lines aside.',
  weak: true,
  evenIfAlive: true,
};

/** VS Code only warns of a tool that it leaves out. */
export const BAD_TOOL_RULE: DiagnosisRule = {
  cause: 'protocol-error',
  example: '[warning] Tool "read note" is invalid.',
  match: [
    /Skipping tool ["`'](?<name>[^"`'\n]{1,200})["`'].{0,200}schema/,
    phrases()`
      \bTool ["\`'](?<name>[^"\`'\n]{1,200})["\`'] (?:(?:is|has(?: an)?) invalid|failed validation)
      tools have invalid  |  validation errors in the following tools`,
  ],
  summary: 'The client rejected a tool<<, {name}>>.',
  fix: 'Probe the server to see why, and hide the tool until the server is fixed.',
};

export const DEAF_RULE: DiagnosisRule = {
  cause: 'hang',
  example: { stderr: 'Request 4 cancelled - duplicate response suppressed' },
  match: [
    /cancelled - duplicate response suppressed/,
    /\b(?:stopped responding|not responding|is unresponsive|event loop (?:is )?blocked)/i,
  ],
  when: ({ ended, unanswered }) => !ended && unanswered === undefined,
  summary: 'By its last words, the server is alive and no longer answers calls or pings.',
  fix: `${RESTART} Upgrade its MCP SDK if it recurs.`,
  transient: true,
};
