import type { ServerLocation } from '../../../supervisor/health-monitor.ts';
import type { Launch } from '../../core/servers.ts';

const ADDRESS = /(?:^|=)(?:https?|wss?):\/\//i;
const BRIDGE = /(?:^|[\\/\s])(?:mcp-remote|mcp[-_]proxy|supergateway|ssh|kubectl)(?:$|[@\\/.\s-])/i;
const CONTAINER_CLIENT = /(?:^|[\\/\s])(?:docker|docker-compose|podman|nerdctl|wsl|flatpak-spawn)(?:\.exe)?(?:$|\s)/i;

/** Where a server does its work. A local one that is mistaken for a bridge is only checked less and given longer. */
export function locationOf(launch: Launch | undefined): ServerLocation {
  if (!launch) return 'local';
  if (launch.transport !== 'stdio') return 'remote';
  const argv = [launch.command, ...launch.args];
  if (argv.some((word) => ADDRESS.test(word) || BRIDGE.test(word))) return 'remote';
  return argv.some((word) => CONTAINER_CLIENT.test(word)) ? 'contained' : 'local';
}
