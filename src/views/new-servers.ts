import { ownCommand } from '../config/own-command.ts';
import { firstOf } from '../core/listing.ts';
import type { ServerIdentity } from '../core/servers.ts';
import { oneLine } from '../core/text.ts';
import { describeServer } from '../servers/select.ts';

const MAX_NAMED = 10;

export const ADOPT_NEW_BY_TOOL = 'call mcp_apply with action "adopt-new"';

/** `step` supervises them. */
export function newServersText(
  servers: readonly ServerIdentity[],
  step = `run \`${ownCommand('adopt', '--new', '--write')}\``,
): string | undefined {
  if (servers.length === 0) return undefined;
  const named = oneLine(firstOf(servers.map(describeServer), MAX_NAMED).join('; '));
  const leave = `\`${ownCommand('release', 'NAME', '--write')}\` leaves one as it is`;
  return `Added since setup, and not supervised: ${named}. To supervise ${servers.length === 1 ? 'it' : 'them'}, ${step}. ${leave}.`;
}
