import type Sqlite from 'better-sqlite3';
import { ownCommand } from '../config/own-command.ts';
import { messageOf, UserError } from '../core/errors.ts';

/** From this major on, better-sqlite3 ships one addon for every Node with this Node-API. It crashes an older Node. */
const PORTABLE = { major: 13, nodeApi: 10, node: '22.14' };

function refuseWhatWouldCrash({ version }: { version: string }): void {
  if (Number.parseInt(version, 10) >= PORTABLE.major && Number(process.versions.napi) < PORTABLE.nodeApi) {
    throw new UserError(`better-sqlite3 ${version} needs Node.js ${PORTABLE.node} or later`);
  }
}

/** The only way to SQLite: it throws, with the remedy, where the addon is missing or is for another Node. */
export function requireSqlite(): typeof Sqlite {
  try {
    // Loaded on use, as it adds to the start of every relay.
    const load = process.getBuiltinModule('node:module').createRequire(import.meta.url);
    refuseWhatWouldCrash(load('better-sqlite3/package.json'));
    const Database: typeof Sqlite = load('better-sqlite3');
    // The addon itself is loaded with the first database.
    new Database(':memory:').close();
    return Database;
  } catch (error) {
    const reason = error instanceof UserError ? messageOf(error) : 'its addon is missing, or is for another Node.js';
    throw new UserError(
      `SQLite does not load in Node.js ${process.versions.node}: ${reason}. ` +
        `Install mcp-manager again with the Node.js that you use (20, or ${PORTABLE.node} or later), ` +
        `then run: ${ownCommand('adopt', '--write')}`,
      { cause: error },
    );
  }
}
