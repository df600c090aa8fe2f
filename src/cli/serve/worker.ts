// One look at a window's servers, in a thread whose memory is returned when it ends.
import { parentPort, workerData } from 'node:worker_threads';
import { type Context, processContext } from '../../servers/context.ts';
import { openParts } from './parts.ts';

const { stateDir, caller }: Pick<Context, 'stateDir' | 'caller'> = workerData;
const leaving = new AbortController();
parentPort?.once('message', () => leaving.abort()).unref();

void openParts()()
  .copies()
  .then(({ lookAtCopies }) => lookAtCopies({ ...processContext(stateDir), caller, signal: leaving.signal }))
  .then((sighting) => {
    parentPort?.postMessage(sighting);
    process.exit();
  });
