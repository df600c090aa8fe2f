import type { Failure } from '../../core/diagnosis.ts';
import type { ParsedLog } from '../log/parsed-log.ts';
import { phrases } from '../phrases.ts';
import { PRIVACY_SETTINGS } from '../privacy/advice.ts';
import { isKindWithGrants, PROTECTED_PATH } from '../privacy/needs.ts';
import type { DiagnosisRule } from '../rule.ts';

const needsGrant = (pane: string): Pick<DiagnosisRule, 'cause' | 'lacksGrant' | 'fix'> => ({
  cause: 'permission-denied',
  lacksGrant: true,
  fix: `Allow it under ${PRIVACY_SETTINGS} > ${pane}, then quit and reopen the client.`,
});

const FOLDERS = 'Files & Folders or Full Disk Access';
const GRANT =
  /(?<grant>Screen Recording|Accessibility|Automation|Calendars?|Reminders|Contacts|Photos|Microphone|Camera)/;
const REFUSED = /denied|not (?:been )?(?:granted|authori[sz]ed)|required|missing/;
/** Online calendars and address books refuse in the same words. */
const OF_A_SERVICE = /\b40[13]\b|oauth|\bscopes?\b|\btoken\b|google|microsoft|outlook|caldav|https?:/i;
const NOT_PERMITTED = /\bEPERM\b|operation not permitted/i;
const DATABASE_CLOSED = /unable to open database|SQLITE_CANTOPEN|authorization denied/i;

const isMac = ({ platform }: ParsedLog): boolean => platform === 'darwin';
/** A pasted log does not say where it is from. */
const mayBeMac = (log: ParsedLog): boolean => isMac(log) || (log.platform === undefined && !log.windows);

const onMac = (stderr: string, more: Failure = {}): Failure => ({
  platform: 'darwin',
  phase: 'startup',
  exitCode: 1,
  stderr,
  ...more,
});

/** macOS withheld a privacy grant. Much of this wording would otherwise read as a refused login or a file's mode. */
export const PRIVACY_RULES: readonly DiagnosisRule[] = [
  {
    example: 'execution error: Not authorized to send Apple events to Notes. (-1743)',
    match: /Not authori[sz]ed to send Apple events|\(-1743\)|errAEEventNotPermitted/i,
    summary: 'macOS does not let the server control another app.',
    ...needsGrant('Automation'),
  },
  {
    example: 'execution error: System Events got an error: osascript is not allowed assistive access. (-25211)',
    match: /not allowed (?:assistive access|to send keystrokes)|\(-25211\)|kAXErrorAPIDisabled/,
    summary: "macOS does not let the server use other apps' windows or the keyboard.",
    ...needsGrant('Accessibility'),
  },
  {
    example: 'Error: The user declined TCCs for application, window, display capture',
    match: /declined TCCs|SCStreamErrorDomain\W{1,3}(?:Code=)?-3801|could not create image from display/i,
    summary: 'macOS does not let the server see the screen.',
    ...needsGrant('Screen Recording'),
  },
  {
    example: onMac('Error: Calendar access denied'),
    match: [
      phrases('i')`\b${GRANT} (?:access|permissions?) (?:is |was |are |has )?${REFUSED}`,
      phrases('i')`\b(?:access|permission) (?:to|for) (?:the |your )?${GRANT}\b.{0,30}\b${REFUSED}`,
    ],
    when: (log, whole) => isMac(log) && !OF_A_SERVICE.test(whole),
    summary: 'The server lacks the macOS grant for {grant}.',
    ...needsGrant('{grant}'),
  },
  {
    example: 'Error: Cannot read the Messages database. Grant Full Disk Access and try again.',
    match: phrases('i')`
      \b(?:grant|enable|needs?|requires?|lacks?|without|no)\b.{0,60}\bFull Disk Access
      Full Disk Access\b.{0,30}\b(?:${REFUSED}|needed)  |  Cannot access Messages database`,
    when: mayBeMac,
    summary: "macOS does not let the server read another app's data.",
    ...needsGrant('Full Disk Access'),
  },
  {
    example: "Error: EPERM: operation not permitted, scandir '/Users/ann/Documents'",
    match: PROTECTED_PATH,
    when: (log, whole) => mayBeMac(log) && (NOT_PERMITTED.test(whole) || DATABASE_CLOSED.test(whole)),
    summary: 'The server cannot open {path|a file}, in a place that macOS protects.',
    ...needsGrant(FOLDERS),
  },
  {
    example: onMac('Error: EPERM: operation not permitted, uv_cwd', { cwd: '/Users/ann/Desktop/notes' }),
    match: /uv_cwd|getcwd|current (?:working )?directory/i,
    when: (log, whole) => isMac(log) && NOT_PERMITTED.test(whole) && PROTECTED_PATH.test(log.cwd ?? ''),
    summary: "The server's working folder is in a place that macOS protects.",
    ...needsGrant(FOLDERS),
  },
  {
    example: onMac('SqliteError: 14: unable to open database file', { command: 'uvx', args: ['imessage-mcp'] }),
    match: DATABASE_CLOSED,
    when: (log) => isMac(log) && isKindWithGrants([log.command ?? '', ...(log.args ?? [])]),
    summary: 'The server cannot open its database. If the file exists, macOS most likely protects it.',
    ...needsGrant('Full Disk Access'),
    transient: true,
  },
];
