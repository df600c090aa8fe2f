import { homedir } from 'node:os';
import { resolveLaunch, resolveReferences } from '../config/resolve.ts';
import { UserError } from '../core/errors.ts';
import { shortHash } from '../core/hash.ts';
import type { Machine } from '../core/machine.ts';
import type { StdioLaunch } from '../core/servers.ts';
import type { ServiceCommand, ServiceEntry } from '../core/settings.ts';
import { withoutTilde } from '../system/folders.ts';
import type { ProcessFilter } from './match.ts';
import type { ServiceProbe } from './probe.ts';

export type ServiceHost = Pick<Machine, 'stateDir' | 'env'>;

/** A service is shared by all projects, so it never runs in the one that happened to ask first. */
function fromUserHome({ stateDir, env }: ServiceHost): Pick<Machine, 'stateDir' | 'env' | 'cwd'> {
  return { stateDir, env, cwd: env.HOME ?? homedir() };
}

export function launchOf({ command, args = [], env, cwd = '~' }: ServiceCommand, host: ServiceHost): StdioLaunch {
  const expand = (arg: string): string => withoutTilde(arg, fromUserHome(host).cwd);
  const definition = { command: expand(command), args: args.map(expand), env, cwd: expand(cwd) };
  return resolveLaunch({ transport: 'stdio', ...definition }, fromUserHome(host)) as StdioLaunch;
}

export function filterOf(text: string, { start }: ServiceEntry, host: ServiceHost): ProcessFilter {
  const expandAll = (line: string): string => line.replace(/\S+/g, (arg) => withoutTilde(arg, fromUserHome(host).cwd));
  const filled = resolveReferences(expandAll(text), fromUserHome(host));
  if (filled.trim() === '') throw new UserError(`The filter "${text}" is blank, and would match every process.`);
  return { text: filled, startLine: expandAll([start.command, ...(start.args ?? [])].join(' ')) };
}

function tcpProbe(address: string): ServiceProbe | undefined {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]:|([^:/]*):)?(\d+)$/.exec(address.trim()) ?? [];
  if (!(Number(port) >= 1 && Number(port) <= 65535)) return undefined;
  return { kind: 'tcp', host: bracketed || plain || 'localhost', port: Number(port) };
}

export function probeOf(name: string, entry: ServiceEntry, host: ServiceHost): ServiceProbe {
  const fill = (text: string): string => resolveReferences(text, fromUserHome(host));
  const { http, tcp, process } = entry.probe;
  if (process !== undefined) return { kind: 'process', filter: filterOf(process, entry, host) };
  const url = fill(http ?? '');
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return { kind: 'http', url };
  const probe = tcp === undefined ? undefined : tcpProbe(fill(String(tcp)));
  if (probe) return probe;
  throw new UserError(
    `services.${name}.probe: give "http" as a URL such as http://127.0.0.1:9222/, or "tcp" as a port or host:port.`,
  );
}

/** The probe as the config gives it. */
export function endpointOf({ probe }: ServiceEntry): string {
  return probe.http ?? (probe.tcp === undefined ? `process "${probe.process}"` : `tcp ${probe.tcp}`);
}

/** A cold start proves one way of starting one endpoint. Another command or probe is unproven again. */
export function fingerprintOf(entry: ServiceEntry): string {
  const { command, args = [], cwd } = entry.start;
  return shortHash([endpointOf(entry), command, args, cwd]);
}
