import { RAISE_LIMIT } from '../client-advice.ts';
import { phrases } from '../phrases.ts';
import type { DiagnosisRule } from '../rule.ts';

export const TLS_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'tls-untrusted',
    example: 'Error: certificate has expired',
    match: [
      /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID|certificate (?:has expired|is not yet valid)|invalid peer certificate: (?:Expired|NotValid)/i,
      /ERR_TLS_CERT_ALTNAME_INVALID|does not match certificate's altnames|Hostname mismatch|certificate is valid for/,
    ],
    summary: 'The certificate<< of {peer}>> is out of date or made out to another name<< ({code})>>.',
    fix: "Check the host name and this machine's clock; otherwise the certificate must be renewed.",
  },
  {
    cause: 'tls-untrusted',
    example: 'error: invalid peer certificate: UnknownIssuer',
    match: /invalid peer certificate|UnknownIssuer/,
    summary: 'The certificate<< of {peer}>> comes from an authority that the program does not trust.',
    fix: 'Set SSL_CERT_FILE to your CA file in the server\'s "env", or let uv use the system\'s store with --native-tls.',
  },
  {
    cause: 'tls-untrusted',
    example: 'Error: self-signed certificate in certificate chain',
    match: [
      phrases('i')`
        self[- _]signed[ _]cert  |  UNABLE_TO_(?:VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)
        unable to (?:get (?:local )?issuer|verify the first) certificate  |  CERT_UNTRUSTED`,
      phrases('i')`
        certificate[ _]verify[ _]failed  |  SSLCertVerificationError  |  x509:[ ]  |  PKIX path
        SSL certificate problem  |  remote certificate (?:is invalid|was rejected)  |  Untrusted_?Root
        certificate.{0,60}(?:authority that is not trusted|unknown authority)  |  ERR_CERT_
        certificate (?:is )?not trusted  |  certificate verification failed`,
    ],
    summary: 'The certificate<< of {peer}>> is not trusted<< ({code})>>, as happens behind a proxy that inspects TLS.',
    fix: 'Name your CA file in the server\'s "env": NODE_EXTRA_CA_CERTS for Node and npm, SSL_CERT_FILE or REQUESTS_CA_BUNDLE for Python and others.',
  },
];

export const NETWORK_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'unreachable',
    example: 'Error: connect ECONNREFUSED 127.0.0.1:5432',
    match: [
      /ECONNREFUSED|Connection ?refused|actively refused|Connect call failed|All connection attempts failed|\b(?:WinError|os error|Errno) 10061\b/i,
      /(?:Couldn't|Can't|Cannot|Failed to) (?:connect to|reach) [^\n]{0,60}?(?::\/\/|\w:\d{2,5}\b|\bport \d|\blocalhost\b)/i,
    ],
    summary: 'Nothing accepts connections at {peer|the address that the server needs}<< ({code})>>.',
    fix: 'Start the application or service that listens there, or correct the address.',
    transient: true,
  },
  {
    cause: 'unreachable',
    example: 'Error: getaddrinfo ENOTFOUND api.example.com',
    match: phrases('i')`
      \bENOTFOUND  |  \b(?:WinError|os error|Errno) 1100[14]\b  |  EAI_AGAIN  |  getaddrinfo
      Name or service not known  |  nodename nor servname  |  failure in name resolution  |  no such host
      host not found  |  Could not resolve (?:host|proxy)  |  dns error  |  failed to lookup address
      UnknownHostException  |  NameResolutionError  |  could not translate host name  |  NAME_NOT_RESOLVED`,
    summary: 'The name of {peer|a host} could not be resolved<< ({code})>>.',
    fix: 'Check the network, the VPN and the spelling of the host, then try again.',
    transient: true,
  },
  {
    cause: 'unreachable',
    example: 'Error: SSE stream disconnected: TypeError: terminated',
    match: /BODY_TIMEOUT|Body Timeout Error|SSE stream disconnected|TypeError: terminated/,
    summary: 'The stream from {peer|the server} was cut<< ({code})>>, as happens to one that stays idle.',
    fix: 'Reconnect. If it recurs, have the server send keep-alives, or raise the idle timeout in between.',
    transient: true,
  },
  {
    cause: 'unreachable',
    example: 'failed to connect: dial tcp 10.0.0.4:5432: i/o timeout',
    match: [
      phrases('i')`
        ETIMEDOUT  |  ENETUNREACH  |  EHOSTUNREACH  |  ENETDOWN  |  UND_ERR_(?:CONNECT|HEADERS)_TIMEOUT
        ERR_SOCKET_TIMEOUT  |  Connect ?Timeout  |  \.ReadTimeout\b  |  (?:connection|operation|connect) timed out
        i/o timeout  |  TLS handshake timeout  |  Client\.Timeout  |  \b(?:WinError|os error) 100(?:51|60|65)\b
        Network is unreachable  |  No route to host`,
      /ProxyError|tunneling socket|proxyconnect|ServerSelection(?:Timeout)?Error|toomanyrequests/,
    ],
    when: ({ served, url }, whole) => !served || url !== undefined || !/\b(?:read|write) ETIMEDOUT/.test(whole),
    summary: 'The network did not get through to {peer|a host that the server needs}<< ({code})>>.',
    fix: 'Check the network, VPN and proxy settings, then try again.',
    transient: true,
  },
  {
    cause: 'unreachable',
    example: 'Error: socket hang up',
    match: [
      phrases('i')`
        ECONNRESET  |  socket hang up  |  Connection (?:reset|aborted)  |  other side closed  |  UND_ERR_SOCKET
        fetch failed  |  Failed to (?:fetch|download)  |  error sending request  |  Max retries exceeded
        ConnectError  |  RemoteProtocolError  |  Empty reply from server  |  (?:error|ERR!) network
        Unable to connect(?! to (?:the )?MCP server)  |  could not connect(?! to (?:the )?MCP server)
        \b(?:WinError|os error) 1005[34]\b  |  Network connectivity is disabled`,
      /\b(?:Get|Post|Delete) "https?:\/\/[^"]{1,500}": (?:unexpected )?EOF/,
    ],
    // A serving process that dies of one lost socket has a bug, whatever the network did.
    when: ({ served, url }, whole) => !served || url !== undefined || /SSE error|StreamableHTTP/.test(whole),
    summary: 'The connection to {peer|a host that the server needs} failed<< ({code})>>.',
    fix: 'Check the network, VPN and proxy settings, then try again.',
    transient: true,
  },
];

/** The last sign of life is a download. */
export const INSTALL_RULE: DiagnosisRule = {
  cause: 'slow-start',
  example: { stderr: 'Downloading torch (846.1MiB)', hang: true },
  match: [
    /will be installed: (?<name>\S{1,200})/,
    /(?:Unable to find image '|Pulling from |Trying to pull )(?<name>[^\s']{1,300})/,
    /^\s*(?:Downloading|Downloaded|Collecting|Building|Built|Compiling|Installing|Fetching|Cloning|go: downloading|Download) (?<name>\S{1,200})/im,
    /may take (?:a (?:few|while|moment|minute)|some time|several)|\b(?:on|during) (?:the )?first (?:run|start|launch)/i,
    phrases('im')`
      Pulling fs layer  |  Pull complete  |  Copying blob  |  : (?:Downloading|Extracting|Waiting)\b
      Resolving dependencies  |  Progress: resolved  |  (?:Resolved|Prepared|Installed) \d+ packages?
      Preparing packages  |  ^\s*Updating \S  |  \d%\|.{0,60}\| ?[\d.]+[kMG]  |  creating virtual environment
      ^npm (?:warn deprecated|http fetch)`,
  ],
  summary: 'The server is still being downloaded or built<< ({package})>><<: {name}>>.',
  fix: `Let it finish: run the command once in a terminal. Killing it starts the download over. ${RAISE_LIMIT}`,
  transient: true,
  evenIfAlive: true,
};
