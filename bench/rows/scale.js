import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { connectStdio } from '../support/client.js';
import { crowdedUser, withDashboard } from '../support/crowd.js';
import { interleaved, until } from '../support/measure.js';
import { installedManager } from '../support/product.js';
import { atMost, figures, withoutTarget } from '../support/report.js';

/** Those that change something are previews. `server-0` is adopted, and `server-1` is not. */
const COMMANDS = [
  'status',
  'config',
  'history server-0',
  'logs server-0',
  'pin',
  'diagnose server-0',
  'diagnose server-1',
  'probe server-1',
  'tools echo',
  'call server-0 pid',
  'inventory',
  'clients',
  'adopt',
  'release',
  'import',
  'apply',
  'export',
  'uninstall',
  'projects',
  'trash',
  'secret list',
  'services',
];

const TOOLS = [
  ['mcp_status', {}],
  ['mcp_config', {}],
  ['mcp_history', { name: 'server-0' }],
  ['mcp_diagnose', { name: 'server-0' }],
  ['mcp_probe', { name: 'server-1' }],
  ['mcp_inventory', {}],
  ['mcp_apply', { action: 'adopt' }],
  ['mcp_export_config', {}],
  ['mcp_find_tools', { query: 'echo' }],
];

/** What each page reads when it opens. */
const PAGES = {
  overview: ['status', 'trends', 'repairs'],
  server: [
    'status',
    'server?name=server-0&client=claude-code',
    ...['config', 'logs', 'editable', 'tool-switches'].map((read) => `${read}?name=server-0`),
  ],
  inventory: ['status', 'inventory', 'clients', 'unapplied', 'secrets', 'trash', 'export'],
  projects: ['status', 'project'],
  clients: ['status', 'clients', 'instructions'],
  inspect: ['status', 'clients', 'inspections'],
};

/** The dashboard answers a read from its last run for up to this long. */
const SHARED_READ_MS = 5000;

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A crowded user with a manager that serves the dashboard. */
async function withManager(command, count) {
  const user = await withDashboard(await crowdedUser(command, count));
  const manager = await connectStdio(user, [...command, 'serve']);
  const url = `http://127.0.0.1:${user.port}`;
  await until('the dashboard is served', () => fetch(url).then(Boolean, () => false));
  const headers = { Authorization: `Bearer ${readFileSync(join(user.state, 'dashboard-token'), 'utf8').trim()}` };
  const read = async (path) => {
    const response = await fetch(`${url}/api/${path}`, { headers });
    if (!response.ok) throw new Error(`${path} failed: ${await response.text()}`);
    return response.json();
  };
  return { ...user, manager, read };
}

/** What `doctor` cannot avoid: starting each server that nobody runs, four at once as it does, and listing its tools. */
function startAll(user) {
  return pLimit(4).map(user.unadopted, async (command) => {
    const client = await connectStdio(user, command);
    await client.listTools();
    await client.close();
  });
}

export async function scale({ rounds = 3, small }) {
  const [few, many] = small ? [2, 6] : [12, 120];
  const command = await installedManager();
  const users = { [few]: await withManager(command, few), [many]: await withManager(command, many) };
  const lines = [];
  const atEach = (ms) => figures({ [`${few} servers`]: ms[few], [`${many} servers`]: ms[many] }, 'ms');

  /** One line for the subject that grows most. The others go to stderr. */
  const worstOf = async (kind, subjects, restMs = 0) => {
    const results = [];
    for (const [name, work] of subjects) {
      const ms = await interleaved(rounds, users, (user) => sleep(restMs).then(() => timed(() => work(user))));
      console.error(`    ${name}: ${atEach(ms)}`);
      results.push({ name, ms, ratio: ms[many] / ms[few] });
    }
    const { name, ms, ratio } = results.sort((a, b) => b.ratio - a.ratio)[0];
    lines.push({
      measure: `Of ${subjects.length} ${kind}, the one that slows most from ${few} to ${many} servers: ${name}`,
      medians: atEach(ms),
      ...atMost(10, `its time at ${few}`, ratio),
    });
  };
  await worstOf(
    'commands',
    COMMANDS.map((line) => [`\`${line}\``, ({ run }) => run(line.split(' '))]),
  );
  await worstOf(
    'tools',
    TOOLS.map(([name, input]) => [`\`${name}\``, ({ manager }) => manager.call(name, input)]),
  );
  const pages = Object.entries(PAGES).map(([name, paths]) => [name, ({ read }) => Promise.all(paths.map(read))]);
  await worstOf('pages', pages, SHARED_READ_MS);

  const user = users[many];
  const checkups = {
    'bare starts': startAll,
    doctor: ({ run }) => run(['doctor']),
    probe: ({ run }) => run(['probe', '--all']),
  };
  const ms = await interleaved(rounds, checkups, (work) => timed(() => work(user)));
  for (const name of ['doctor', 'probe'])
    lines.push({
      measure: `\`${name}\` with ${many} servers, half of which it must start`,
      medians: figures({ 'bare starts': ms['bare starts'], [name]: ms[name] }, 'ms'),
      ...withoutTarget(ms[name] / ms['bare starts']),
    });
  await Promise.all(
    Object.values(users).flatMap(({ clients, manager }) => [...clients, manager].map((it) => it.close())),
  );
  return lines;
}
