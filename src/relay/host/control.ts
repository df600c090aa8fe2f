import type { RelayStatus } from '../../control/protocol.ts';
import type { ControlHandlers } from '../../control/server.ts';
import { within } from '../../core/clock.ts';
import { checkOnDemand, limitsChanged, listOf, restart } from '../routing/commands.ts';
import type { Relay } from '../routing/relay.ts';
import type { SideCalls } from '../routing/side-calls.ts';
import type { HostContext } from './context.ts';
import { dueRestart } from './due-restart.ts';
import type { Sampler } from './sampler.ts';
import type { ConfiguredTools } from './tool-policy.ts';

/** Whoever asks for the status may read the log next, and can wait this long for it to be whole. */
const FLUSH_WAIT_MS = 20;

/** A look waits this long for a server whose entry has just been corrected. */
const RETRY_WAIT_MS = 2000;
/** How long the host of a shared server has to send its output. */
const OUTPUT_WAIT_MS = 1000;

export interface RelayParts extends HostContext {
  relay: Relay;
  tools: ConfiguredTools;
  sideCalls: SideCalls;
  sampler: Sampler;
}

function statusOf({ id, relay, target, redactor, identity, tools }: RelayParts): RelayStatus {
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
    ...redactor.data(what),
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
    ...(connection?.upstream.shared && { shared: { host: connection.upstream.shared.host } }),
    defersRestarts: true,
    ...(tools.off !== undefined && { isOff: true }),
  };
}

async function retryIfEdited({ relay, target, tools }: RelayParts): Promise<void> {
  if (tools.off) return;
  const isDown = (): boolean => relay.status.state === 'failed' || relay.status.state === 'dropped';
  if (isDown() && (await target.hasChanged('look')) && isDown()) await restart(relay, false);
}

export function controlHandlers(controlled: RelayParts): ControlHandlers {
  const { relay, target, redactor, writer, tools, sideCalls, workload } = controlled;
  const knownStatus = (): RelayStatus => {
    writer.flush(FLUSH_WAIT_MS);
    return statusOf(controlled);
  };
  const status = async (): Promise<RelayStatus> => {
    controlled.sampler.occasion();
    await checkOnDemand(relay);
    return knownStatus();
  };
  return {
    async status(input) {
      if (input?.passive) return knownStatus();
      await within(RETRY_WAIT_MS, retryIfEdited(controlled));
      return status();
    },
    async restart({ force }) {
      const reason = await target.origin.reread();
      // Its entry is back, as after an undo.
      if (tools.isRemoved && reason === undefined) {
        tools.isRemoved = false;
        limitsChanged(relay);
      }
      const restarted = await restart(relay, force);
      const unapplied = reason && redactor.text(reason);
      return { restarted, status: await status(), unapplied };
    },
    restartWhenFree: async (why) => ({
      outcome: await workload().restartWhenFree(controlled, dueRestart, why),
      status: await status(),
    }),
    async entry() {
      const found = await target.origin.entry();
      return { entry: found ? { file: found.file, name: found.name, project: found.project } : null };
    },
    async reload({ removed = tools.isRemoved }) {
      // A first start would not look at the edits that were made while it was off.
      if (relay.state.isOff) await target.origin.follow();
      tools.isRemoved = removed;
      target.reload();
      tools.reload();
      await target.findOwner();
      limitsChanged(relay);
      return { off: tools.off !== undefined };
    },
    async output() {
      await within(OUTPUT_WAIT_MS, relay.connection?.upstream.shared?.fetchOutput() ?? Promise.resolve());
      const { stderr = '', stdout = '' } = relay.connection?.upstream.output() ?? {
        stderr: relay.state.lastFailure?.stderr,
      };
      return redactor.data({ stderr, stdout });
    },
    list: async ({ list }) => ({ items: await listOf(relay, list) }),
    call: (params, { progress, signal }) => sideCalls.call(relay, params, progress, signal),
  };
}
