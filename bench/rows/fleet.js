import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../tests/support/free-port.js';
import { installedWithDependencies } from '../support/installed.js';
import { interleaved, mapValues, until } from '../support/measure.js';
import { launchAndList, npx, withRegistry } from '../support/packages.js';
import { cpuMs, privateMib, processesOf, proportionalMib, treeOf, wakeUps } from '../support/processes.js';
import { adopted, installedManager } from '../support/product.js';
import { installRealServers, packageOf, REAL_SERVERS } from '../support/real-servers.js';
import { atMost, figures, withoutTarget } from '../support/report.js';

const FULL = { windows: 5, names: Object.keys(REAL_SERVERS), quietS: 30, idleS: 60 };
const SMALL = { windows: 2, names: ['filesystem', 'memory', 'everything'], quietS: 15, idleS: 10 };
const FIRST_USED = 2;
/** V8 returns the garbage of a process's start some 10 s later, so memory is also read before that. */
const EARLY_S = 3;
/** It keeps a browser for its client. */
const NOT_SHARED = 'playwright';
const MAX_EXTRA_CPU_POINTS = 0.2;
const MAX_WAKE_UPS = 12;

const closeAll = (clients) => Promise.all(clients.map((client) => client.close()));

function makeProject(user, index) {
  const folder = join(user.home, 'projects', `project-${index}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: `project-${index}`, version: '1.0.0' }));
  writeFileSync(join(folder, 'eslint.config.mjs'), 'export default [{}];\n');
  writeFileSync(join(folder, 'index.js'), '');
  return folder;
}

/** Starts every server at once, as a client does in a project. */
function openWindow(user, project, commands) {
  const inProject = { start: (command) => user.start(command, project) };
  const open = async ([name, command]) => ({ name, project, ...(await launchAndList(inProject, command)) });
  return Promise.all(Object.entries(commands).map(open));
}

async function use(client) {
  const { call, answer } = REAL_SERVERS[client.name];
  const text = JSON.stringify(await client.request('tools/call', call(client.project)));
  if (!text.includes(answer) || text.includes('[mcp-manager]')) throw new Error(`${client.name} answered ${text}`);
}

async function whileIdle(seconds, pids, relays, manager) {
  const read = () => [performance.now(), cpuMs(pids), wakeUps(relays) / relays.length, wakeUps(manager)];
  const before = read();
  await sleep(seconds * 1000);
  const [ms, cpu, ofRelay, ofManager] = read().map((value, index) => value - before[index]);
  return { cpu: (100 * cpu) / ms, relayWakeUps: (ofRelay * 60_000) / ms, managerWakeUps: (ofManager * 60_000) / ms };
}

/** One set-up's windows, from their launch until all servers have been used. */
async function measure({ user, projects, size }, { commands, shares = [], managerCommand }) {
  const servers = Object.fromEntries(shares.map((name) => [name, { share: true }]));
  const config = { dashboardPort: await freePort(), servers };
  writeFileSync(join(user.state, 'mcp-manager.config.json'), JSON.stringify(config));
  const start = performance.now();
  const windows = await Promise.all(projects.map((project) => openWindow(user, project, commands)));
  const taken = { seconds: (performance.now() - start) / 1000 };
  const clients = windows.flat();
  const roots = clients.map(({ pid }) => pid);
  let manager = [];
  const pids = () => {
    const apart = treeOf(manager.map(({ pid }) => pid));
    return processesOf(user, roots).filter((pid) => !apart.includes(pid));
  };
  const after = (seconds, read) => sleep(seconds * 1000).then(() => read(pids()));
  const isShared = shares.length > 0;

  if (!isShared) taken.none = await after(size.quietS, proportionalMib);
  await Promise.all(windows.flatMap((window) => window.slice(0, FIRST_USED)).map(use));
  [taken.early, taken.late, taken.two] = await Promise.all([
    after(EARLY_S, privateMib),
    after(size.quietS, privateMib),
    after(size.quietS, proportionalMib),
  ]);
  await Promise.all(clients.map(use));
  if (managerCommand) manager = [await launchAndList(user, managerCommand)];
  taken.all = await after(size.quietS, proportionalMib);
  const managerPids = manager.map(({ pid }) => pid);
  if (!isShared) {
    Object.assign(taken, await whileIdle(size.idleS, pids(), roots, managerPids));
    taken.settled = proportionalMib(pids());
    taken.ofRoots = proportionalMib(roots);
  }

  await closeAll([...clients, ...manager]);
  await until('every process has ended', () => processesOf(user).length === 0);
  return taken;
}

function report(taken, size) {
  const { direct, relays } = taken;
  const title = `${size.windows} windows × ${size.names.length} npx servers`;
  const ratio = (what, field, unit, limit, subject = 'relays') => ({
    measure: `${title}: ${what}`,
    medians: figures({ direct: direct[field], [subject]: taken[subject][field] }, unit),
    ...atMost(limit, 'direct', taken[subject][field] / direct[field]),
  });
  const woken = (who, count) => ({
    measure: `Wake-ups a minute of ${who}`,
    medians: `over ${size.idleS} s`,
    result: count.toFixed(1),
    target: `at most ${MAX_WAKE_UPS}`,
    isMet: count <= MAX_WAKE_UPS,
  });
  const extraCpu = relays.cpu - direct.cpu;
  return [
    ratio('PSS with none used', 'none', 'MiB', 0.013),
    ratio('PSS with two used', 'two', 'MiB', 0.21),
    ratio('PSS with two used, and shared', 'two', 'MiB', 0.08, 'shared'),
    ratio('PSS with all used', 'all', 'MiB', 0.52),
    ratio('PSS with all used, and all but Playwright shared', 'all', 'MiB', 0.28, 'shared'),
    {
      measure: `${title}: PSS with all used, ${size.quietS + size.idleS} s later`,
      medians: figures(
        { direct: direct.settled, relays: relays.settled, 'their servers alone': relays.settled - relays.ofRoots },
        'MiB',
      ),
      ...withoutTarget(relays.settled / direct.settled),
    },
    ratio(`private memory ${EARLY_S} s after two were used`, 'early', 'MiB', 0.25),
    ratio(`private memory ${size.quietS} s after two were used`, 'late', 'MiB', 0.25),
    ratio('time until all tools are listed', 'seconds', 's', 0.038),
    ratio('the same time, against a wider target', 'seconds', 's', 0.25),
    {
      measure: `${title}: idle CPU with all running`,
      medians: figures({ direct: direct.cpu, relays: relays.cpu }, '%'),
      result: `${extraCpu < 0 ? '' : '+'}${extraCpu.toFixed(2)} points`,
      target: `direct's plus ${MAX_EXTRA_CPU_POINTS} points`,
      isMet: extraCpu <= MAX_EXTRA_CPU_POINTS,
    },
    woken('an idle relay whose server runs', relays.relayWakeUps),
    woken('an idle manager that holds the port', relays.managerWakeUps),
  ];
}

export async function fleet({ rounds = 1, small }) {
  const size = small ? SMALL : FULL;
  const servers = Object.fromEntries(size.names.map((name) => [name, REAL_SERVERS[name]]));
  const packages = installedWithDependencies(Object.values(servers).map(packageOf), await installRealServers());
  return withRegistry(packages, async (user) => {
    const projects = Array.from({ length: size.windows }, (_, index) => makeProject(user, index));
    const argsOf = ({ args }) => args?.(join(user.home, 'projects')) ?? [];
    const direct = mapValues(servers, (server) => [...npx(packageOf(server)), ...argsOf(server)]);
    const commands = await adopted(user, direct);
    // The user has worked in each project today.
    for (const project of projects) await closeAll(await openWindow(user, project, commands));
    const setUps = {
      direct: { commands: direct },
      relays: { commands, managerCommand: [...(await installedManager()), 'serve'] },
      shared: { commands, shares: size.names.filter((name) => name !== NOT_SHARED) },
    };
    return report(await interleaved(rounds, setUps, (setUp) => measure({ user, projects, size }, setUp)), size);
  });
}
