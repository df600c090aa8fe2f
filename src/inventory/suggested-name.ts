import { isContainerEngine } from '../core/containers.ts';
import { specOfCommand, targetOfCommand } from '../packages/runners.ts';

const FILLER =
  /^(?:mcp|servers?|modelcontextprotocol|cli|api|www|app|remote|index|main|dist|build|src|bin|run|io|com)$/i;

/** The last part of a path such as `@acme/mcp-server` that says something: `acme`. */
export function shortName(path: string): string {
  const telling = (part: string): string =>
    part
      .split(/[^A-Za-z0-9]+/)
      .filter((word) => word !== '' && !FILLER.test(word))
      .join('-');
  const parts = path.replace(/\.(?:[cm]?[jt]s|py|jar|git|tgz|exe)$/, '').split(/[\\/]/);
  return (parts.map(telling).findLast(Boolean) ?? 'server').toLowerCase().slice(0, 40);
}

function nameOfUrl(url: string): string {
  const host = /^\w+:\/\/(?:[^/@]*@)?([^/:?#]*)/.exec(url)?.[1] ?? '';
  const labels = host.split('.').slice(0, -1);
  return labels.length === 0 || /^[\d.]+$/.test(host) ? 'local' : shortName(labels.join('/'));
}

interface Launched {
  command?: string | null;
  args?: readonly string[];
  url?: string | null;
}

/** A name for a server that came without one. */
export function suggestedName({ command, args = [], url }: Launched): string {
  const argv = [command ?? '', ...args];
  // A bridge is named after the server behind it.
  const address =
    url ?? (/^mcp-(?:remote|proxy)\b/.test(specOfCommand(argv) ?? '') && args.find((arg) => /^https?:/.test(arg)));
  if (address) return nameOfUrl(address);
  const spec = targetOfCommand(argv, 'lenient')?.name ?? specOfCommand(argv);
  const isContainer = isContainerEngine(command ?? '');
  const image = args.find((arg) => isContainer && /^\w[\w.-]*\/[\w./-]+(?::[\w.-]+)?$/.test(arg))?.replace(/:.*/, '');
  const script = args.find((arg, at) => args[at - 1] === '-m' || /\.(?:[cm]?[jt]s|py|jar)$/.test(arg));
  return shortName(spec ?? image ?? script ?? args.findLast((arg) => /^[a-z][\w-]*$/.test(arg)) ?? command ?? '');
}
