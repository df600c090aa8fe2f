import { existsSync, readdirSync } from 'node:fs';
import { connect } from 'node:net';
import type { FileProblem } from '../core/client-entries.ts';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { stringAt, tryParseJson } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import { LineSplitter } from '../protocol/lines.ts';
import { isRunning } from '../system/processes/is-running.ts';
import { assertPrivate, registryFolder, relayAddress, unregister } from './address.ts';
import type { ControlInput, ControlOperation, ControlOutput, ControlProgress, RelayStatus } from './protocol.ts';

type ControlHost = Pick<Machine, 'stateDir' | 'platform' | 'isPassive'>;

const STATUS_WAIT_MS = 3000;
const WORK_WAIT_MS = 50_000;

/** Asks one live relay. Rejects with a UserError where it refuses or stays silent. With `asker` there is no time limit. */
export async function askRelay<Op extends ControlOperation>(
  { stateDir, platform }: ControlHost,
  relay: string,
  operation: Op,
  input: ControlInput<Op>,
  asker?: ControlProgress,
): Promise<ControlOutput<Op>> {
  const path = relayAddress(registryFolder(stateDir, platform), relay, platform).endpoint;
  const socket = connect({ path, signal: asker?.signal });
  const silence = (): unknown => socket.destroy(new UserError(`The relay with pid ${pidOf(relay)} does not answer.`));
  if (!asker) socket.setTimeout(operation === 'status' ? STATUS_WAIT_MS : WORK_WAIT_MS, silence);
  socket.write(`${JSON.stringify({ operation, input })}\n`);
  let reply: unknown;
  const lines = new LineSplitter(Number.POSITIVE_INFINITY, {
    line(line) {
      const parsed = tryParseJson(line.toString());
      const progress = stringAt(parsed, 'progress');
      if (progress === undefined) reply ??= parsed;
      else asker?.progress(progress);
    },
    oversized: () => {},
  });
  for await (const chunk of socket) lines.push(chunk);
  lines.push(Buffer.from('\n'));
  if (!reply) throw Object.assign(new UserError('The relay ended before it answered.'), { code: 'ECONNRESET' });
  const { output, error } = reply as { output: ControlOutput<Op>; error?: string };
  if (error !== undefined) throw new UserError(error);
  return output;
}

const pidOf = (relay: string): number => Number.parseInt(relay, 10);

/** Every relay that answers. Liveness is proved by connecting; the file of one that was killed is cleared away. */
export async function liveRelays(host: ControlHost): Promise<{ relays: RelayStatus[]; problems: FileProblem[] }> {
  const problems: FileProblem[] = [];
  const folder = existsSync(host.stateDir) ? registryFolder(host.stateDir, host.platform) : undefined;
  if (folder === undefined || !existsSync(folder)) return { relays: [], problems };
  assertPrivate(folder, host.platform);

  const ask = async (relay: string): Promise<RelayStatus[]> => {
    const { file } = relayAddress(folder, relay, host.platform);
    try {
      return [await askRelay(host, relay, 'status', { passive: host.isPassive })];
    } catch (error) {
      if (!/^(?:ECONN|ENOENT|EPIPE)/.test(codeOf(error) ?? '')) problems.push({ file, message: messageOf(error) });
      else if (!isRunning(pidOf(relay))) unregister(file);
      return [];
    }
  };
  const ids = readdirSync(folder).flatMap((name) => /^(\d+-\w+)\.sock$/.exec(name)?.[1] ?? []);
  return { relays: (await Promise.all(ids.map(ask))).flat(), problems };
}
