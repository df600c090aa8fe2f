import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import { ownCommand } from '../config/own-command.ts';
import type { Diagnosis } from '../core/diagnosis.ts';
import type { Settings } from '../core/settings.ts';
import { oneLine } from '../core/text.ts';
import type { CopyFault } from '../diagnosis/copies/unsupervised.ts';
import { withoutRestart } from '../diagnosis/verdict.ts';
import type { Context } from '../servers/context.ts';

/** Whether an assistant asks, which has our tools and may have no shell. */
export const hasTools = ({ caller }: Pick<Context, 'caller'>): boolean => caller.pid !== undefined;

const STEPS = {
  restart: (name: string) => ['call mcp_restart', ['restart', name], 'press Restart'],
  forceRestart: (name: string) => ['call mcp_restart with force', ['restart', name, '--force'], 'press Restart'],
  adopt: (name: string) => [
    `call mcp_apply with action "adopt" and names [${JSON.stringify(name)}]`,
    ['adopt', name, '--write'],
    'press Adopt',
  ],
  adoptAgain: (name: string) => [
    `call mcp_apply with action "adopt" and names [${JSON.stringify(name)}]`,
    ['adopt', name, '--write'],
    'press Release in the inventory, and then Adopt',
  ],
  call: (name: string) => ['use mcp_call', ['call', name, 'TOOL'], 'try a tool on its page'],
  logs: (name: string) => [
    'call mcp_history with show "calls" or "stderr"',
    ['logs', name],
    'open the log on its page',
  ],
  diagnose: (name: string) => ['call mcp_diagnose', ['diagnose', name], 'press Diagnose on its page'],
  enable: (name: string) => ['call mcp_save_server with enabled true', ['enable', name], 'press Edit on its page'],
} satisfies Record<string, (name: string) => [tool: string, argv: string[], page: string]>;

/** How this caller takes a step, as the end of a sentence. For text that has no place for a `Way`, such as a fix. */
export function howTo(context: Pick<Context, 'caller'>, step: keyof typeof STEPS, name: string): string {
  const [tool, argv, page] = STEPS[step](name);
  if (context.caller.isPage) return `${page}.`;
  return hasTools(context) ? `${tool}.` : `run: ${ownCommand(...argv)}`;
}

/** The client's own way to connect a server again. */
export function reconnectStep(client: ClientDescriptor | undefined, name: string): string {
  return client?.reconnect.replaceAll('<server>', () => oneLine(name)) ?? 'Reconnect it in its client.';
}

/** The fix for a copy that has no relay to restart it. */
export function fixWithoutRelay(
  { diagnosis, needsReconnect }: Pick<CopyFault, 'needsReconnect'> & { diagnosis: Diagnosis },
  reconnect: string,
): string {
  const own = withoutRestart(diagnosis.fix);
  return needsReconnect ? [own, reconnect].filter(Boolean).join(' ') : own || reconnect;
}

/** Null where the dashboard is off. */
export function dashboardAddress({ dashboardPort }: Pick<Settings, 'dashboardPort'>): string | null {
  return dashboardPort === 0 ? null : `http://127.0.0.1:${dashboardPort}`;
}
