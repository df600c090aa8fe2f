import type { DiagnosisRule } from '../rule.ts';

/** The server, or a program that fetches its secret, wanted to ask the user something. */
export const PROMPT_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'permission-denied',
    example: 'sh: 1: cannot open /dev/tty: No such device or address',
    match: [
      // OSError: [Errno 6] No such device or address: '/dev/tty'
      /(?:No such device or address|Device not configured|ENXIO).{0,40}\/dev\/tty\b/i,
      /\/dev\/tty\b.{0,20}(?:No such device or address|Device not configured)/i,
      // sudo: a terminal is required to read the password
      /a terminal is required to read the password|no tty present and no askpass/,
      // Python's getpass, which goes on to read the protocol's own input
      /GetPassWarning: Can not control echo/,
    ],
    summary:
      'The server wants to prompt on the terminal (/dev/tty). Supervised or probed, it runs in a session of its own, which has none.',
    fix: 'Give it the answer in its config or through an agent. Or release it from supervision, so that its client starts it directly.',
    evenIfAlive: true,
  },
  {
    cause: 'auth-required',
    example: 'gpg: decryption failed: Operation cancelled',
    match: [
      // [ERROR] authorization prompt dismissed, please try again
      /\b(?:prompt|dialog|request) (?:was )?dismissed\b|\bprompt (?:was )?cancell?ed\b|\bauthorization timeout\b/i,
      // security: SecKeychainSearchCopyNext: User canceled the operation.
      /\bUser cancell?ed(?: the (?:operation|prompt|dialog)|\. \(-128\))/,
      /(?:decryption|signing) failed: (?:Operation cancell?ed|Bad passphrase|Timeout)/,
      // sudo: no password was provided
      /no password was provided|Failed to unlock the (?:collection|keyring)/i,
    ],
    summary: 'A password or unlock prompt was dismissed, or not answered.',
    fix: 'Call the server or restart it when you can answer the prompt. It is not tried again unasked.',
    startupOnly: true,
  },
];
