import { resolve } from 'node:path';
import { parse } from 'shell-quote';
import { ownCommand } from '../config/own-command.ts';
import { UsageError } from '../core/errors.ts';
import type { Machine } from '../core/machine.ts';
import { oneLine, truncate } from '../core/text.ts';
import { Blocked } from '../core/ways.ts';
import { isRunner, targetOfCommand } from '../packages/runners.ts';
import { npmSpec, type PackageTarget, pythonSpec } from '../packages/spec.ts';
import { githubRepository } from './repository.ts';

const LOCAL_PATH = /^(?:file:|\.{1,2}(?:[\\/]|$)|[\\/]|[A-Za-z]:[\\/])|^[^:]+\.(?:tgz|tar\.gz|whl)$/;
const FORMS = 'an npm name (@scope/name, name@1.2.3), uvx:NAME, a local tarball or folder, or the URL of a server';

function splitCommand(text: string): string[] {
  // Placeholders stay as they were typed.
  const argv = parse(text, (name) => `$${name}`);
  if (argv.every((arg) => typeof arg === 'string')) return argv;
  throw new UsageError('Give the command without shell operators or patterns, or put its arguments after "--".');
}

class NotAServer extends Blocked {
  override readonly exitCode: number = 2;
}

function urlTarget(url: string, args: readonly string[]): PackageTarget {
  if (!URL.canParse(url)) throw new UsageError(`${url} is not a valid URL.`);
  if (githubRepository(url)) {
    throw new NotAServer('That is a repository, not a server.', { kind: 'find-package', url });
  }
  if (args.length > 0) throw new UsageError('A server at a URL takes no arguments.');
  return { kind: 'url', name: url, spec: url, args: [] };
}

function namedTarget(text: string, args: string[], cwd: string): PackageTarget | undefined {
  const [, kind, rest = text] = /^(npm|uvx|pypi):(.*)$/.exec(text) ?? [];
  const python = kind === 'uvx' || kind === 'pypi';
  if (!LOCAL_PATH.test(rest)) return (python ? pythonSpec : npmSpec)(rest, args);
  const spec = resolve(cwd, rest.replace(/^file:(?:\/\/)?/, ''));
  return { kind: python || spec.endsWith('.whl') ? 'uvx' : 'npm', name: spec, spec, local: true, args };
}

/** What `inspect` was given: a package, a URL, or a whole npx or uvx command as a README shows it. */
export function parseTarget(given: string, args: readonly string[], { cwd }: Pick<Machine, 'cwd'>): PackageTarget {
  const text = given.trim();
  if (/^https?:/i.test(text)) return urlTarget(text, args);
  const isCommand = isRunner(text.split(/\s/)[0] ?? '');
  const target = isCommand
    ? targetOfCommand([...splitCommand(text), ...args], 'strict')
    : namedTarget(text, [...args], cwd);
  if (target) return target;
  const shown = truncate(oneLine(isCommand ? [text, ...args].join(' ') : text), 200);
  throw new UsageError(`"${shown}" names no package that can be inspected. Give ${FORMS}.`);
}

export function labelOf({ kind, spec }: Pick<PackageTarget, 'kind' | 'spec'>): string {
  return kind === 'uvx' ? `uvx:${spec}` : spec;
}

export function inspectCommand({ kind, spec, program, args }: PackageTarget): string {
  const runner = kind === 'uvx' ? ['uvx', '--from'] : ['npx', '--package'];
  if (program !== undefined) return ownCommand('inspect', '--', ...runner, spec, program, ...args);
  return ownCommand('inspect', labelOf({ kind, spec }), ...(args.length > 0 ? ['--', ...args] : []));
}
