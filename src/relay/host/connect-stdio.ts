import type { StdioLaunch } from '../../core/servers.ts';
import type { Connect } from '../../protocol/upstream.ts';
import type { Recorder } from '../../store/events.ts';
import { type KeeperOptions, ReleaseKeeper } from '../../transports/versions/keeper.ts';

interface StdioHost extends Pick<KeeperOptions, 'stateDir' | 'redactor'> {
  run: { name: string };
  writer: Pick<Recorder, 'event'>;
}

/** Here and not in the host, which an idle relay loads. */
const keepers = new WeakMap<StdioHost, ReleaseKeeper>();

/** Starts a relay's local server: without its runner where that is the same, and as an earlier version where a release fails. */
export function connectStdio(launch: StdioLaunch, context: StdioHost): Connect {
  const { run, stateDir, redactor, writer } = context;
  const report = (message: string): void => writer.event({ type: 'notice', message });
  const keeper = keepers.get(context) ?? new ReleaseKeeper({ name: run.name, stateDir, redactor, report });
  keepers.set(context, keeper);
  return keeper.connect(launch);
}
