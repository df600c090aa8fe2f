import { spawnSync } from 'node:child_process';
import { closeSync, fstatSync, openSync, readdirSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';

const SET_ASIDE_WAIT_MS = 15_000;

const logFile = ({ home }) => join(home, 'events.db');
const statOf = (file) => statSync(file, { throwIfNoEntry: false });

/** Resolves to a connection that holds the write lock, with all of the log in its main file. */
async function seize(world) {
  for (;;) {
    await world.status();
    let database;
    try {
      database = new Database(logFile(world), { fileMustExist: true, timeout: 200 });
      database.exec('SELECT count(*) FROM events; PRAGMA wal_checkpoint(TRUNCATE); BEGIN IMMEDIATE');
      if (statOf(`${logFile(world)}-wal`).size === 0) return database;
    } catch (error) {
      if (!error.code?.startsWith('SQLITE_')) throw error;
    }
    database?.close();
    // The last one may have just been set aside, and a relay makes the next when it has something to write.
    for (const client of world.clients) client.nudge();
    await world.pause();
  }
}

export async function lockDatabase(world, _client, random) {
  const database = await seize(world);
  await Promise.all([world.status(), sleep(300 + random.below(2500))]);
  database.close();
}

/** Overwrites the log in place, and requires that very file to turn up under another name with its contents. */
export async function corruptDatabase(world, _client, random) {
  const garbage = `garbage-${random.below(2 ** 32)} `;
  const database = await seize(world);
  const descriptor = openSync(logFile(world), 'r+');
  const { ino, size } = fstatSync(descriptor);
  writeSync(descriptor, Buffer.alloc(size, garbage));
  database.close();

  // The relays meet the damage first, on their own timers or when they are asked for their status.
  const deadline = Date.now() + SET_ASIDE_WAIT_MS;
  do await sleep(300).then(() => world.status());
  while (statOf(logFile(world))?.ino === ino && Date.now() < deadline);
  const isKept = readdirSync(world.home)
    .filter((name) => name.startsWith('events.db.corrupt-'))
    .map((name) => join(world.home, name))
    .some((file) => statOf(file)?.ino === ino && readFileSync(file).includes(garbage));
  if (!isKept) world.logsNotKept++;
  closeSync(descriptor);
}

/** A file size limit of nothing stands in for a full disk, as it needs no privileges. */
export async function fillDatabase(world, _client, random) {
  const relays = world.clients.map(({ relay }) => relay);
  const limitFileSize = (bytes) => {
    for (const { child } of relays.filter(({ isRunning }) => isRunning)) {
      const { status, stderr, error } = spawnSync('prlimit', [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
      if (status !== 0) throw error ?? new Error(String(stderr));
    }
  };
  const freed = world.fallBacks.diskFilled();
  limitFileSize(0);
  await Promise.all([world.status(), sleep(300 + random.below(1000))]);
  limitFileSize('unlimited');
  freed();
}
