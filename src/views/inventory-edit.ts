import { ownCommand } from '../config/own-command.ts';
import { advisedText } from '../config/way-text.ts';
import { parseDefinition } from '../core/definition.ts';
import { MASK } from '../core/redaction/redactor.ts';
import { commandLine } from '../core/text.ts';
import { placeholderNote } from '../inventory/missing-values.ts';
import type { SaveResult } from '../operations/inventory/save-server.ts';
import type { PurgeResult, TrashListing } from '../operations/inventory/trash.ts';
import { joinLines, type Tabulate } from './layout.ts';
import { effectLines, noticeLines } from './sync.ts';

export const applyHint = (): string => `To bring clients in step, run: ${ownCommand('apply', '--write')}`;

export const secretLines = ({ movedSecrets, replacedSecrets, missingSecrets }: SaveResult): string[] => [
  ...(replacedSecrets ? [`Replaced the value of ${replacedSecrets.join(', ')}. The old one is gone for good.`] : []),
  ...(movedSecrets.length > 0 ? [`Moved to secrets.json: ${movedSecrets.join(', ')}.`] : []),
  ...missingSecrets.map((secret) => `It needs a value. Run: ${ownCommand('secret', 'set', secret)}`),
];

export function saveText(result: SaveResult): string {
  const { name, outcome, entry, commands } = result;
  if (outcome === 'declined') return `The user declined, so "${name}" was not saved.`;
  if (outcome === 'needs-consent') {
    const reason = `"${name}" was not saved: this changes what runs or lifts a limit, which only the user can approve.`;
    return joinLines(
      `${reason} Ask them to run this in a terminal:`,
      ...commands.map((command) => `  ${command}`),
      commands.some((command) => command.includes(MASK)) &&
        `For a new secret, they type its value in place of ${MASK}.`,
    );
  }
  const summary = { added: `Added "${name}".`, updated: `Updated "${name}".`, unchanged: `"${name}" is unchanged.` };
  const optionsOnly = 'It has no command or URL, so it sets options for adopted servers of that name.';
  return joinLines(
    summary[outcome],
    ...secretLines(result),
    ...noticeLines(result.notices ?? []),
    ...effectLines(result.copies ?? []),
    result.placeholders && advisedText(placeholderNote(name, result.placeholders)),
    outcome !== 'unchanged' && (parseDefinition(entry) ? applyHint() : optionsOnly),
  );
}

export function trashText({ servers }: TrashListing, table: Tabulate): string {
  if (servers.length === 0) return 'The trash is empty.';
  const rows = servers.map(({ name, removedAt, client, entry: { command, args = [], url = '' } }) => [
    name,
    client ?? 'inventory',
    removedAt,
    command === undefined ? url : commandLine([command, ...args]),
  ]);
  return table(['NAME', 'FROM', 'REMOVED', 'LAUNCH'], rows);
}

export function purgeText({ purged, deletedSecrets }: PurgeResult): string {
  if (purged.length === 0) return 'The trash is empty.';
  const secrets =
    deletedSecrets.length > 0 ? `\nDeleted the secrets that nothing else used: ${deletedSecrets.join(', ')}.` : '';
  return `Deleted for good: ${purged.join(', ')}.${secrets}`;
}
