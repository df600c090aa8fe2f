import type { SecretResult } from '../operations/inventory/secrets.ts';
import { joinLines } from './layout.ts';
import { effectLines, fileLine, noticeLines } from './sync.ts';

export function secretText({ name, replaced, keychain, usedBy, files, notices, copies }: SecretResult): string {
  const done = `${replaced ? 'Replaced' : 'Stored'} ${name}${keychain ? ' in the keychain' : ''}.`;
  const later = usedBy.length > 0 && copies.length === 0 ? ' Servers get it when they next start.' : '';
  return joinLines(done + later, ...files.map(fileLine), ...noticeLines(notices), ...effectLines(copies));
}
