import { ownCommand } from '../config/own-command.ts';
import { entryFor } from '../config/own-options.ts';
import { redactorFor } from '../config/secrets-redactor.ts';
import { configFile, withDefaults } from '../config/settings.ts';
import { readAndKeepConfig } from '../config/state.ts';
import { parseDefinition } from '../core/definition.ts';
import { messageOf } from '../core/errors.ts';
import type { Machine } from '../core/machine.ts';
import type { Settings } from '../core/settings.ts';
import { unknownName } from '../core/unknown-name.ts';
import { type Message, SERVER_UNAVAILABLE } from '../protocol/message.ts';
import { demandOf } from '../services/demand.ts';
import { ensureService } from '../services/ensure.ts';
import { stampOf } from '../system/disk.ts';
import { GatewayError, ServerDown } from './errors.ts';
import type { GatewayTarget } from './relay-process.ts';

/** Which servers the gateway may serve to whom, by the config as `refresh` last found it. */
export class GatewayAccess {
  private stamp: string | undefined;
  private servers: Settings['servers'] = {};
  private services: Settings['services'] = {};
  private problem: string | undefined;

  constructor(private readonly machine: Machine) {}

  refusalFor({ name, client }: GatewayTarget): GatewayError | undefined {
    const refuse = (status: number, why: string): GatewayError => new GatewayError(status, SERVER_UNAVAILABLE, why);
    const entry = Object.hasOwn(this.servers, name) ? this.servers[name] : undefined;
    if (!entry && this.problem) return refuse(503, redactorFor(this.machine).text(this.problem));
    if (!entry) return refuse(404, unknownName('inventory server', name, Object.keys(this.servers)).message);
    if (entry.enabled === false) return refuse(404, `"${name}" is disabled. Run: ${ownCommand('enable', name)}`);
    if (entry.projects) return refuse(404, `"${name}" has \`projects\`, and a caller over HTTP is in no project.`);
    if (entry.clients && !entry.clients.includes(client)) {
      const meant = entry.clients.join(', ') || 'no client';
      return refuse(404, `"${name}" is meant for ${meant}, not for ${client}. A caller names itself with ?client=ID.`);
    }
    return undefined;
  }

  /** Starts the server's host service for a call that cannot reach its relay. False where there is none to start. */
  async startServiceFor({ name, client }: GatewayTarget, request: Message): Promise<boolean> {
    const entry = entryFor(this.servers[name], { owner: null, client }, this.machine.userHome);
    const [service, demand] = [entry?.needsService, demandOf(request)];
    if (service === undefined || !demand) return false;
    await ensureService(demand, service, this.services, this.machine, () => {}).catch((error) => {
      throw new ServerDown(`[mcp-manager] This request did not run. ${messageOf(error)}`);
    });
    return true;
  }

  refresh(): void {
    const stamp = stampOf(configFile(this.machine.stateDir));
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    const { config, problem } = readAndKeepConfig(this.machine.stateDir);
    const settings = withDefaults(config);
    this.problem = problem;
    const defined = Object.entries(settings.servers).filter(([, entry]) => parseDefinition(entry));
    this.servers = Object.fromEntries(defined);
    this.services = settings.services;
  }
}
