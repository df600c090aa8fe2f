import { peer, strictServer } from '../../support/peer.js';
import { bin, sandbox } from '../../support/sandbox.js';

export const CLAUDE = '.claude.json';

/** An entry as `adopt` leaves it, for the strict server unless `command` says otherwise. */
export function adopted(name, { client = 'claude-code', command = [process.execPath, strictServer], ...rest } = {}) {
  return { command: bin, args: ['run', name, '--client', client, '--', ...command], ...rest };
}

/** A user whose client has these entries. `start` launches one as the client would. */
export function userWith(servers, { file = CLAUDE, config, more } = {}) {
  const box = sandbox(config);
  const save = (mcpServers) => box.write(file, { mcpServers, ...more });
  save(servers);
  async function start({ args, env, cwd }) {
    const client = peer(box, args, { env, cwd });
    await client.greet();
    return client;
  }
  return { box, save, start };
}
