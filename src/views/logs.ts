import prettyBytes from 'pretty-bytes';
import { oneLine } from '../core/text.ts';
import type { Logs, ShownLine } from '../operations/supervision/logs.ts';
import { joinLines } from './layout.ts';

export function lineText({ time, kind, text, tool, ok, ms, bytes, arguments: given, result }: ShownLine): string {
  if (kind === 'stderr') return `${time} stderr ${text}`;
  const figures = [ms !== null && `${ms} ms`, bytes !== undefined && prettyBytes(bytes)].filter(Boolean).join(', ');
  const head = `${time} call ${tool} ${ok ? 'ok' : 'failed'}${figures && ` (${figures})`}${text && `: ${text}`}`;
  return oneLine([head, given && `arguments: ${given}`, result && `result: ${result}`].filter(Boolean).join(' '));
}

export function logsText({ server, lines, more, note }: Logs, quote: (text: string) => string): string {
  return joinLines(
    lines.length === 0 && `Nothing of the kind is logged for "${oneLine(server.name)}".`,
    more && `The latest ${lines.length} lines; raise the limit for older ones.`,
    lines.length > 0 && quote(lines.map(lineText).join('\n')),
    note,
  );
}
