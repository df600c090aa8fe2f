import { resolve } from 'node:path';
import type { ServerIdentity, ServerSelector } from '../../../core/servers.ts';
import type { Context } from '../../../servers/context.ts';
import type { Running } from '../../../servers/copies/running.ts';
import type { KnownServer } from '../../../servers/load.ts';
import { canonical, isWithin } from '../../../system/folders.ts';
import type { Examined } from '../../diagnosis/examine.ts';
import type { ServerProbe } from '../../diagnosis/probe.ts';

export interface DiagnosedServer extends Pick<Examined, 'report' | 'diagnosis'> {
  server: KnownServer;
  probe: ServerProbe | undefined;
}

/** What each kind of repair is found from. */
export interface SetupSearch {
  context: Context;
  running: Running;
  diagnosed: DiagnosedServer[];
  scope: Partial<ServerSelector>;
}

/** Whether the request covers something. What is left out of `subject` is not looked at. */
export function isInScope({ context, scope }: SetupSearch, subject: Partial<ServerIdentity>): boolean {
  const agrees = (part: 'name' | 'client'): boolean =>
    scope[part] === undefined || subject[part] === undefined || scope[part] === subject[part];
  const { project } = subject;
  const asked = scope.project === undefined ? undefined : canonical(resolve(context.cwd, scope.project));
  return agrees('name') && agrees('client') && (!asked || !project || isWithin(asked, canonical(project)));
}

/** Whether the request also covers what belongs to no server. */
export const isWhole = ({ scope }: SetupSearch): boolean =>
  [scope.name, scope.client, scope.project].every((part) => part === undefined);

export const quotedNames = (names: readonly string[]): string => names.map((name) => `"${name}"`).join(', ');
