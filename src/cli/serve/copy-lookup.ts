// One look at a window's servers, in a process of its own. A worker thread would leave megabytes behind in the manager.
import { type Context, processContext } from '../../servers/context.ts';
import { openParts } from './parts.ts';

async function look({ stateDir, caller }: Pick<Context, 'stateDir' | 'caller'>): Promise<void> {
  const { lookAtCopies } = await openParts()().copies();
  const sighting = await lookAtCopies({ ...processContext(stateDir), caller });
  process.stdout.write(JSON.stringify(sighting), () => process.exit());
}

void look(JSON.parse(process.argv[2] ?? ''));
