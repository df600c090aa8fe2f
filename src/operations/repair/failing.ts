import { askRelay } from '../../control/client.ts';
import type { ServerDefinition } from '../../core/definition.ts';
import { unlessRefused } from '../../core/errors.ts';
import { type LaunchPatch, patched, type WrittenLaunch } from '../../core/launch-patch.ts';
import type { FailingLaunch } from '../../repair/candidate.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import { launchOf } from '../../servers/select.ts';
import type { Examined } from '../diagnosis/examine.ts';
import { reasonNotToProbe } from '../diagnosis/probe.ts';

const definitionOf = ({ configured, definition }: KnownServer): ServerDefinition | undefined =>
  configured ? (configured.definition ?? undefined) : definition;

/** Undefined for a remote server, and for one that no file defines. */
export function writtenLaunchOf(server: KnownServer): WrittenLaunch | undefined {
  const [definition, { configured }] = [definitionOf(server), server];
  if (definition) {
    if (definition.transport !== 'stdio') return undefined;
    const { command, args = [], env = {}, cwd = null } = definition;
    return { command, args, env, cwd };
  }
  if (configured?.transport !== 'stdio' || configured.command === null) return undefined;
  const { command, args, env, cwd } = configured;
  return { command, args, env, cwd };
}

/** The server as it would be after a patch, in memory only, and with no live copy. */
export function withPatch(server: KnownServer, patch: LaunchPatch): KnownServer {
  const written = writtenLaunchOf(server);
  if (!written) return server;
  const { command, args, env, cwd } = patched(written, patch);
  const words = { command, args: [...args] };
  const { configured } = server;
  if (configured && !configured.definition)
    return { ...server, relays: [], configured: { ...configured, ...words, env, cwd } };
  const definition = { transport: 'stdio', ...words, env, cwd: cwd ?? undefined } as const;
  return { ...server, relays: [], definition, configured: configured && { ...configured, ...words, definition } };
}

/** Undefined where the server has no launch that we may try. */
export function failingLaunch(
  context: Context,
  server: KnownServer,
  failure: Pick<FailingLaunch, 'diagnosis' | 'output'>,
): FailingLaunch | undefined {
  const written = writtenLaunchOf(server);
  if (!written || reasonNotToProbe(context, { ...server, relays: [] })) return undefined;
  const launch = unlessRefused(() => launchOf(context, server));
  return { machine: context, server, written, launch: launch?.transport === 'stdio' ? launch : undefined, ...failure };
}

/** The failure, with the fullest output that there is of it. */
export async function failureOf(
  context: Context,
  { evidence: { probe, copy }, diagnosis }: Examined,
): Promise<Pick<FailingLaunch, 'diagnosis' | 'output'>> {
  const asked = copy?.relay && askRelay(context, copy.relay.relay, 'output', {}).catch(() => undefined);
  return { diagnosis, output: probe?.stderr || (await asked)?.stderr || diagnosis.evidence.join('\n') };
}
