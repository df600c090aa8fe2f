import { count, oneLine } from '../core/text.ts';
import type { Restarts } from '../operations/supervision/restart.ts';
import { describeServer } from '../servers/select.ts';

export function restartsText({ servers }: Restarts): string {
  if (servers.length === 0) return 'No supervised server is running, so none was restarted.';
  const skipped = servers.length > 1 ? servers.filter(({ outcome }) => outcome === 'skipped') : [];
  const lines = servers
    .filter((result) => !skipped.includes(result))
    .flatMap((result) => `${describeServer(result)}: ${result.message}`.split('\n'));
  if (skipped.length > 0)
    lines.push(`Left ${count(skipped.length, 'sound server')} alone: ${skipped.map(({ name }) => name).join(', ')}.`);
  return lines.map(oneLine).join('\n');
}
