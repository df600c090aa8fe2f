import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { execa } from 'execa';
import { connectStdio } from '../support/client.js';
import { interleaved, until } from '../support/measure.js';
import { echo } from '../support/paths.js';
import { installedManager, relayed } from '../support/product.js';
import { atMost, figures } from '../support/report.js';
import { BARE_SERVER, scratchUser } from '../support/scratch.js';

const MIB = 1024 * 1024;
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** Pruning holds the log at 90 MiB under the default cap, so 100 relays get a full one. */
const MIB_A_RELAY = 0.9;
const CRASH = JSON.stringify({ exitCode: 1, stderr: 'Error: lost\n    at main\n'.repeat(20) });

const INSERTS = [
  `INSERT INTO events (time, name, client, project, relay, type, detail)
   VALUES (:time, :name, 'claude-code', :project, 'old', 'drop', :detail)`,
  `INSERT INTO samples (time, name, client, project, relay, latency_ms, memory_bytes)
   VALUES (:time, :name, 'claude-code', :project, 'old', 1, 1e7)`,
  `INSERT OR IGNORE INTO calls (time, name, client, project, tool, count, errors, total_ms, max_ms)
   VALUES (:day, :name, 'claude-code', :project, 'echo', 9, 0, 9, 1)`,
];

/** Adds a crash and a sample a minute for each server, too recent to be pruned, and calls for each of 29 days. */
function fillLog(log, project, names) {
  const inserts = INSERTS.map((statement) => log.prepare(statement));
  const size = log.prepare('SELECT page_count * page_size FROM pragma_page_count, pragma_page_size').pluck();
  const now = Date.now();
  const addMinute = log.transaction((minute) => {
    const time = now - 1.5 * DAY_MS + minute * MINUTE_MS;
    const day = now - (now % DAY_MS) - (minute % 29) * DAY_MS;
    for (const name of names) for (const insert of inserts) insert.run({ time, day, name, project, detail: CRASH });
  });
  for (let minute = 0; size.get() < names.length * MIB_A_RELAY * MIB; minute++) addMinute(minute);
}

function openLog(user) {
  try {
    const log = new Sqlite(join(user.state, 'events.db'), { fileMustExist: true, timeout: 60_000 });
    if (log.pragma('user_version', { simple: true }) > 0) return log;
    log.close();
  } catch (error) {
    if (error.code !== 'SQLITE_CANTOPEN') throw error;
  }
  return undefined;
}

async function busyUser(relayCount) {
  const user = scratchUser();
  const names = Array.from({ length: relayCount }, (_, index) => `server-${index}`);
  const clients = [];
  for (const name of names) {
    clients.push(await connectStdio(user, await relayed(name, BARE_SERVER)));
    await echo(clients.at(-1));
  }
  let log;
  await until('the event log exists', () => {
    log = openLog(user);
    return log;
  });
  fillLog(log, user.cwd, names);
  log.close();
  return { user, clients };
}

async function timeStatus({ user: { cwd, env }, clients }) {
  const [command, ...args] = await installedManager();
  const { stdout, durationMs } = await execa(command, [...args, 'status', '--json'], { cwd, env, extendEnv: false });
  const connected = JSON.parse(stdout).servers.filter(({ state }) => state === 'connected').length;
  if (connected !== clients.length) throw new Error(`status shows ${connected} of ${clients.length} as connected.`);
  return durationMs;
}

export async function status({ rounds = 11, small }) {
  const [few, many] = small ? [1, 10] : [10, 100];
  const users = { [`${few} relays`]: await busyUser(few), [`${many} relays`]: await busyUser(many) };
  const ms = await interleaved(rounds, users, timeStatus);
  await Promise.all(Object.values(users).flatMap(({ clients }) => clients.map((client) => client.close())));
  const [fewMs, manyMs] = Object.values(ms);
  return [
    {
      measure: `\`status\` with ${many} relays and ${many * MIB_A_RELAY} MiB of event log`,
      medians: figures(ms, 'ms'),
      ...atMost(10, 'a tenth of both', manyMs / fewMs),
    },
  ];
}
