import { Socket } from 'node:net';
import { systemClock } from '../../core/clock.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { messageOf } from '../../core/errors.ts';
import { type RunArguments, runsInventory } from '../../core/run-arguments.ts';
import type { ServerIdentity, StdioLaunch } from '../../core/servers.ts';
import { plainDiagnosis, RESTART } from '../../diagnosis/verdict.ts';
import type { Ending, Upstream, UpstreamListener } from '../../protocol/upstream.ts';
import { Connector, type KeptConnection } from '../../share/connector.ts';
import { forgetHost, hostsOf } from '../../share/hosts.ts';
import type { EventWriter } from '../../store/writer.ts';
import type { LaunchSource } from './launch-source.ts';
import { sharedLaunch } from './shared-launch.ts';

interface SharingContext {
  id: string;
  run: RunArguments;
  stateDir: string;
  project: string;
  target: LaunchSource;
  writer: Pick<EventWriter, 'event' | 'serverLine'>;
  identity(): ServerIdentity;
  warn(problem: string): void;
}

/** The entry's `share` option: joins a relay to the host of its server. */
export class Sharing {
  private readonly connector: Connector;
  private toldOfFolder = false;
  private doubts: Ending['doubts'];

  constructor(
    private readonly context: SharingContext,
    private kept: KeptConnection | undefined,
  ) {
    const { id: relay, identity, writer } = context;
    this.connector = new Connector({
      clock: systemClock,
      relay,
      identity,
      withheld: (text) => writer.serverLine(text),
    });
  }

  diagnose(how: 'gone' | 'silent'): Diagnosis {
    const what = how === 'gone' ? 'was ended' : 'stopped answering';
    const summary = `The host process that ran it for all its clients ${what}. The server itself showed no fault.`;
    return plainDiagnosis(how === 'gone' ? 'crash' : 'hang', summary, RESTART);
  }

  replaceNext(force: boolean): void {
    this.connector.replaceNext(force);
  }

  /** Undefined where no host can be had, and the relay is to run a process of its own. */
  async connect(own: StdioLaunch, scope: true | 'project', listener: UpstreamListener): Promise<Upstream | undefined> {
    const { run, stateDir, project, target, writer, warn } = this.context;
    const { health, history, entry: options, definition: ofInventory } = target.settings;
    const definition = runsInventory(run) ? ofInventory : undefined;
    try {
      const entry = await target.origin.entry();
      const edited = Object.keys(target.origin.ownVariables());
      const { key, launch, boundBy, partsByRoots } = sharedLaunch({
        name: run.name,
        scope,
        project,
        stateDir,
        launch: own,
        definition,
        entry,
        edited,
      });
      if (boundBy && !this.toldOfFolder)
        writer.event({ type: 'notice', message: `It is shared only within this folder, as ${boundBy}.` });
      this.toldOfFolder = boundBy !== undefined;
      const terms = { launch, stateDir, health, history, partsByRoots, stopDetached: options.stopDetached === true };
      const { doubts } = this;
      this.doubts = undefined;
      const ended: UpstreamListener['ended'] = (symptom, unprocessed) => {
        this.doubts = symptom.doubts;
        listener.ended(symptom, unprocessed);
      };
      return await this.connector.connect(
        hostsOf(stateDir, key),
        { ...terms, name: run.name, doubts },
        { ...listener, ended },
      );
    } catch (error) {
      warn(`It cannot be shared, and runs for this connection alone: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Goes on with the socket that this relay kept while it was parked, if that has not been done. */
  resume(listener: UpstreamListener): Upstream | undefined {
    const { kept } = this;
    if (!kept) return undefined;
    this.kept = undefined;
    const socket = new Socket({ fd: kept.descriptor, readable: true, writable: true });
    return this.connector.resume(kept, socket, listener, () => forgetHost(this.context.stateDir, kept.host));
  }
}
