import type { SecretResult } from '../operations/inventory/secrets.ts';
import type { KeyList } from '../operations/inventory/server-key.ts';
import { joinLines, type Tabulate } from './layout.ts';
import { effectLines, fileLine, noticeLines } from './sync.ts';

export function secretsText({ secrets, inEntries = [] }: KeyList, table: Tabulate): string {
  const rows = [
    ...secrets.map(({ name, stored, keychain, usedBy, services = [] }) => [
      name,
      keychain ? 'in the keychain' : stored ? 'set' : 'missing',
      [...usedBy, ...services.map((service) => `service ${service}`)].join(', '),
    ]),
    ...inEntries.map(({ key, server, clients }) => [
      key,
      `in the entry of ${clients.join(', ')}`,
      server.project ? `${server.name} (${server.project})` : server.name,
    ]),
  ];
  if (rows.length === 0) return 'No secret is stored or used.';
  const way = inEntries.length > 0 ? '\n\nTo replace a key in an entry, add --server NAME to `secret set`.' : '';
  return table(['SECRET', 'VALUE', 'USED BY'], rows) + way;
}

function secretHeadline({ name, server, replaced, keychain }: SecretResult): string {
  if (server !== undefined && !replaced) return `${name} of ${server} is unchanged.`;
  const what = `${name}${server === undefined ? '' : ` of ${server}`}${keychain ? ' in the keychain' : ''}`;
  return replaced ? `Replaced ${what}. No undo brings back its old value.` : `Stored ${what}.`;
}

export function secretText(result: SecretResult): string {
  const { server, usedBy, files, notices, copies } = result;
  const isLater = server === undefined && usedBy.length > 0 && copies.length === 0;
  const done = secretHeadline(result) + (isLater ? ' Servers get it when they next start.' : '');
  return joinLines(done, ...files.map(fileLine), ...noticeLines(notices), ...effectLines(copies));
}
