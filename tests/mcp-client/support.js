import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../support/sandbox.js';

export const fixtureFile = join(root, 'tests/mcp-client/server.js');

/** An entry for the fixture server, misbehaving as `how` says. */
export const fixture = (how = {}) => ({ command: process.execPath, args: [fixtureFile, JSON.stringify(how)] });

/** What the fixture wrote to its `starts` file: one record for each time it was started. */
export function startsIn(file) {
  return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n').map(JSON.parse) : [];
}

export function isAlive(pid) {
  const stat = `/proc/${pid}/stat`;
  try {
    // A zombie that nobody has reaped still takes signals.
    return process.kill(pid, 0) && !(existsSync(stat) && /\) Z /.test(readFileSync(stat, 'utf8')));
  } catch {
    return false;
  }
}
