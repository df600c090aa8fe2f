import type { RelayStatus } from '../../control/protocol.ts';
import type { ControlHandlers } from '../../control/server.ts';
import { within } from '../../core/clock.ts';
import type { ServerIdentity } from '../../core/servers.ts';
import type { EventWriter } from '../../store/writer.ts';
import { checkOnDemand, listOf, restart } from '../routing/commands.ts';
import type { Relay } from '../routing/relay.ts';
import type { SideCalls } from '../routing/side-calls.ts';
import type { LaunchSource } from './launch-source.ts';
import type { ConfiguredTools } from './tool-policy.ts';

/** Whoever asks for the status may read the log next, and can wait this long for it to be whole. */
const FLUSH_WAIT_MS = 20;

/** A look waits this long for a server whose entry has just been corrected. */
const RETRY_WAIT_MS = 2000;

export interface RelayParts {
  id: string;
  relay: Relay;
  target: LaunchSource;
  writer: EventWriter;
  tools: ConfiguredTools;
  sideCalls: SideCalls;
  identity(): ServerIdentity;
}

function statusOf({ id, relay, target, identity }: RelayParts): RelayStatus {
  const { status, connection, requests, session, journal, options } = relay;
  const launch = target.launchIfPossible();
  const retryAt = 'retryAt' in status ? status.retryAt : null;
  const what =
    launch?.transport === 'stdio'
      ? { command: launch.command, args: [...launch.args], url: null }
      : { command: null, args: [], url: launch?.url ?? null };
  return {
    ...identity(),
    ...journal.facts,
    ...options.redactor.data(what),
    relay: id,
    relayPid: process.pid,
    clientPid: process.ppid,
    state: status.state,
    transport: launch?.transport ?? 'stdio',
    pid: connection?.upstream.pid ?? null,
    retryInMs: retryAt === null ? null : Math.max(0, Math.round(retryAt - options.clock.now())),
    callsInFlight: requests.working,
    protocolVersion: session.protocolVersion ?? null,
    logsCalls: true,
  };
}

async function retryIfEdited({ relay, target }: RelayParts): Promise<void> {
  const isDown = (): boolean => relay.status.state === 'failed' || relay.status.state === 'dropped';
  if (isDown() && (await target.hasChanged('look')) && isDown()) await restart(relay, false);
}

export function controlHandlers(controlled: RelayParts): ControlHandlers {
  const { relay, target, writer, tools, sideCalls } = controlled;
  const status = async (): Promise<RelayStatus> => {
    await checkOnDemand(relay);
    await writer.flush(FLUSH_WAIT_MS);
    return statusOf(controlled);
  };
  return {
    async status() {
      await within(RETRY_WAIT_MS, retryIfEdited(controlled));
      return status();
    },
    async restart({ force }) {
      const reason = await target.readEntry();
      const restarted = await restart(relay, force);
      const unapplied = restarted && reason !== undefined ? relay.options.redactor.text(reason) : undefined;
      return { restarted, status: await status(), unapplied };
    },
    async entry() {
      const found = await target.clientEntry();
      return { entry: found ? { file: found.file, name: found.name, project: found.project } : null };
    },
    async reload() {
      target.reload();
      tools.reload();
      relay.announce('tools');
      return {};
    },
    async output() {
      const { stderr = '', stdout = '' } = relay.connection?.upstream.output() ?? {
        stderr: relay.state.lastFailure?.stderr,
      };
      return relay.options.redactor.data({ stderr, stdout });
    },
    list: async ({ list }) => ({ items: await listOf(relay, list) }),
    call: (params, { progress, signal }) => sideCalls.call(relay, params, progress, signal),
  };
}
