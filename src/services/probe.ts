import { connect } from 'node:net';
import { codeOf, messageOf } from '../core/errors.ts';
import { hostProcesses } from '../system/processes/host-processes.ts';
import { matching, type ProcessFilter } from './match.ts';

export type ServiceProbe =
  | { kind: 'http'; url: string }
  | { kind: 'tcp'; host: string; port: number }
  | { kind: 'process'; filter: ProcessFilter };

export interface ProbeResult {
  up: boolean;
  /** What the probe saw, such as `HTTP 503` or `ECONNREFUSED`. */
  detail: string;
  /** It took the connection and kept silent: a program is there, and a second one would only fail. */
  busy?: boolean;
  pid?: number;
}

const LIMIT_MS = 2000;

function unreachable(error: unknown): ProbeResult {
  const code = codeOf(error);
  return { up: false, detail: code === 'ABORT_ERR' ? `no answer in ${LIMIT_MS / 1000} s` : (code ?? messageOf(error)) };
}

function probeTcp(host: string, port: number): Promise<ProbeResult> {
  return new Promise((resolve) => {
    const socket = connect({ host, port, signal: AbortSignal.timeout(LIMIT_MS) }, () => {
      resolve({ up: true, detail: 'accepts connections' });
      socket.destroy();
    });
    socket.on('error', (error) => resolve(unreachable(error)));
  });
}

async function probeHttp(url: string): Promise<ProbeResult> {
  const { get } = await (/^https:/i.test(url) ? import('node:https') : import('node:http'));
  return new Promise((resolve) => {
    const request = get(url, { agent: false, signal: AbortSignal.timeout(LIMIT_MS) }, (response) => {
      const status = response.statusCode ?? 0;
      // A demand for a login comes from a program that is up. A 404 may come from another one on its port.
      resolve({ up: status < 400 || status === 401 || status === 403, detail: `HTTP ${status}` });
      response.on('error', () => {}).resume();
    });
    let connected = false;
    request.on('socket', (socket) => socket.once('connect', () => (connected = true)));
    request.on('error', (error) =>
      resolve({ ...unreachable(error), busy: connected && codeOf(error) === 'ABORT_ERR' }),
    );
  });
}

export async function runProbe(probe: ServiceProbe, platform: NodeJS.Platform): Promise<ProbeResult> {
  if (probe.kind === 'http') return probeHttp(probe.url);
  if (probe.kind === 'tcp') return probeTcp(probe.host, probe.port);
  const [found] = matching(await hostProcesses(platform), probe.filter);
  return found
    ? { up: true, detail: `process ${found.pid}`, pid: found.pid }
    : { up: false, detail: 'no such process' };
}
