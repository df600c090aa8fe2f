// Our inventory must agree with each real client's `mcp list`, and adopt and apply must not change what the client runs.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { TRUST_CASES } from '../../clients/trust-cases.js';
import { world } from './inventory/world.js';

const named = (box, ...names) => ({ mcpServers: Object.fromEntries(names.map((name) => [name, box.entry(name)])) });

/** Codex starts nothing, so what it would start is compared with the real server that we show behind any relay. */
function expectSameCommands({ stdout }, rows) {
  const listed = JSON.parse(stdout).filter(({ enabled }) => enabled);
  for (const { name, transport } of listed) {
    const { command = null, args = [], url = null } = transport;
    const row = rows.find((candidate) => candidate.name === name);
    expect([name, row.supervised], 'supervised').toEqual([name, args[0] === 'run' && command.endsWith('mcp-manager')]);
    const words = args.includes('--') ? args.slice(args.indexOf('--') + 1) : [command, ...args];
    if (!row.supervised || row.adopted)
      expect([name, row.url, row.command, ...row.args]).toEqual([name, url, ...words]);
  }
}

/** Checks one state of a home, and returns what the client started and what we call supervised. */
async function agree(box, names) {
  const [real, ours] = [await box.real(), await box.inventory()];
  expect(real.names, real.text).toEqual(names.toSorted());
  expect(ours.names).toEqual(real.names);
  expect(ours.problems).toEqual([]);
  if (real.stdout.startsWith('[')) expectSameCommands(real, ours.rows);
  const behind = Object.fromEntries(ours.rows.map(({ name, command, args, url }) => [name, [command, args, url]]));
  const supervised = ours.rows.flatMap(({ name, supervised: is }) => (is ? name : [])).sort();
  return { starts: real.starts, behind, supervised };
}

/** Adopts, then imports and applies. Each time the client must run the same servers in the same way. */
async function throughAdoptAndApply(box, { names, adopted, applied = adopted, imported = adopted }) {
  const before = await agree(box, names);
  expect(before.supervised).toEqual([]);
  await box.ours('adopt', '--write');
  expect(await agree(box, names)).toEqual({ ...before, supervised: adopted.toSorted() });
  await box.ours('import', ...imported, '--write');
  await box.ours('apply', '--write');
  const { starts, supervised } = await agree(box, names);
  expect({ starts, supervised }).toEqual({ starts: before.starts, supervised: applied.toSorted() });
  return before;
}

describe('Claude Code', () => {
  const state = (box, more = {}, project = {}) =>
    box.write('.claude.json', { ...more, projects: { [box.cwd]: { hasTrustDialogAccepted: true, ...project } } });

  test('plugins of every kind, and a twin of one', async () => {
    const box = await world('claude-code');
    state(box, { mcpServers: { mine: box.entry('mine'), twin: box.entry('b1') } });
    const plugins = ['a', 'b', 'c', 'd', 'off'].map((name) => ({ name, source: `./${name}` }));
    Object.assign(plugins[2], named(box, 'c1'));
    box.write('shop/.claude-plugin/marketplace.json', { name: 'shop', owner: { name: 'x' }, plugins });
    box.write('shop/a/.claude-plugin/plugin.json', { name: 'alpha', version: '1.0.0' });
    box.write('shop/a/.mcp.json', { a1: box.entry('${CLAUDE_PLUGIN_ROOT}', '${CLAUDE_PLUGIN_DATA}') });
    box.write('shop/b/.claude-plugin/plugin.json', { name: 'b', mcpServers: './conf/servers.json' });
    box.write('shop/b/conf/servers.json', named(box, 'b1', 'b2'));
    box.write('shop/c/README.md', 'Its servers are in the marketplace.');
    box.write('shop/d/.claude-plugin/plugin.json', {
      name: 'd',
      mcpServers: ['./d.json', named(box, 'd2').mcpServers],
    });
    box.write('shop/d/d.json', named(box, 'd1'));
    box.write('shop/off/.mcp.json', named(box, 'off1'));
    await box.client('plugin', 'marketplace', 'add', join(box.userHome, 'shop'));
    for (const name of ['a', 'b', 'c', 'off']) await box.client('plugin', 'install', `${name}@shop`);
    await box.client('plugin', 'install', 'd@shop', '--scope', 'project');
    box.write('work/repo/.claude/settings.local.json', { enabledPlugins: { 'off@shop': false } });

    const ofPlugins = ['alpha:a1', 'b:b2', 'c:c1', 'd:d1', 'd:d2'].map((name) => `plugin:${name}`);
    const names = ['mine', 'twin', ...ofPlugins];
    const { starts } = await throughAdoptAndApply(box, { names, adopted: ['mine'], imported: ['mine', 'twin'] });
    expect((await box.ours('doctor')).starts).toEqual(expect.arrayContaining(starts));
  });

  test('files above the repository, its own variables, and a policy in a drop-in file', async () => {
    const box = await world('claude-code');
    const user = { vars: box.entry('${X_SET}', '${X_EMPTY:-default}'), both: box.entry('user'), off: box.entry('off') };
    const project = { enabledMcpjsonServers: ['home', 'near'], disabledMcpServers: ['off'] };
    state(box, { mcpServers: { ...user, denied: box.entry('denied') } }, { ...project, ...named(box, 'local') });
    box.write('.claude/settings.json', { env: { X_SET: 'set', X_EMPTY: '' } });
    box.write('.mcp.json', { mcpServers: { home: box.entry('home'), near: box.entry('far') } });
    box.write('work/.mcp.json', named(box, 'near', 'pending', 'both'));
    const serverCommand = (...args) => ({ serverCommand: ['node', ...box.entry(...args).args] });
    box.write('etc/claude-code/managed-settings.json', { deniedMcpServers: [serverCommand('denied')] });
    const names = ['vars', 'both', 'local', 'home', 'near'];

    const direct = await agree(box, names);
    const doctor = await box.ours('doctor');
    expect([doctor.exitCode, doctor.starts]).toEqual([0, expect.arrayContaining(direct.starts)]);
    const policy = box.write('etc/claude-code/managed-settings.d/10.json', {
      allowedMcpServers: [serverCommand('user')],
    });
    await throughAdoptAndApply(box, { names: ['both'], adopted: [], imported: ['both'] });
    rmSync(policy);
    await box.ours('adopt', 'denied', '--write');
    await throughAdoptAndApply(box, { names, adopted: ['vars', 'both', 'local'], imported: ['denied'] });
  });

  test('files that it will not load are problems', async () => {
    const box = await world('claude-code');
    state(box, {}, { enableAllProjectMcpServers: true });
    const good = JSON.stringify(named(box, 'a'));
    const cases = [
      ['work/repo/.mcp.json', named(box, 'a').mcpServers, /under `mcpServers`/],
      ['work/repo/.mcp.json', good.replace(/}$/, ',}'), /trailing comma on line 1/],
      ['work/repo/.mcp.json', `\n// mine\n${good}`, /comment on line 2/],
      ['work/repo/.mcp.json', { mcpServers: { a: box.entry(8080) } }, /needs quotes/],
      ['.claude/settings.json', good, /loads no servers from this file/],
    ];
    for (const [path, content, message] of cases) {
      const file = box.write(path, content);
      expect((await box.real()).names).toEqual([]);
      expect((await box.inventory()).problems).toEqual([{ file, message: expect.stringMatching(message) }]);
      rmSync(file);
    }
    box.write('work/repo/.mcp.json', `\uFEFF${good}`);
    await agree(box, ['a']);
  });
});

describe('Codex', () => {
  const URL = 'http://127.0.0.1:9/mcp';
  const user = (box, servers) =>
    box.write(
      '.codex/config.toml',
      stringify({ projects: { [box.cwd]: { trust_level: 'trusted' } }, mcp_servers: servers }),
    );
  const project = (box, servers) => box.write('work/repo/.codex/config.toml', stringify({ mcp_servers: servers }));

  test('entries that are merged by field, and plugins', async () => {
    const box = await world('codex');
    const { mcpServers } = named(box, 'plain', 'args', 'env', 'whole', 'off', 'shadow');
    user(box, { ...mcpServers, woken: { ...box.entry('woken'), enabled: false } });
    project(box, {
      args: { args: ['other.js'] },
      env: { env: { X_A: '1' } },
      whole: box.entry('project'),
      off: { enabled: false },
      woken: { enabled: true },
      remote: { url: URL },
      bare: { command: 'bare' },
    });
    const plugins = ['a', 'b'].map((name) => ({ name, source: { source: 'local', path: `./${name}` } }));
    box.write('shop/.agents/plugins/marketplace.json', { name: 'shop', plugins });
    box.write('shop/a/.codex-plugin/plugin.json', { name: 'a', version: '1.0.0' });
    box.write('shop/a/.mcp.json', { mcpServers: { a1: box.entry('a1'), shadow: box.entry('plugin') } });
    box.write('shop/b/.codex-plugin/plugin.json', { name: 'b', mcpServers: './servers.json' });
    box.write('shop/b/servers.json', named(box, 'b1').mcpServers);
    box.write('shop/b/.mcp.json', named(box, 'ignored'));
    await box.client('plugin', 'marketplace', 'add', join(box.userHome, 'shop'));
    for (const name of ['a', 'b']) await box.client('plugin', 'add', `${name}@shop`);
    const servers = { remote: box.entry('ours'), bare: box.entry('ours') };
    box.configure({ servers });

    const names = ['plain', 'args', 'env', 'whole', 'shadow', 'woken', 'remote', 'bare', 'a1', 'b1'];
    const imported = ['plain', 'args', 'env', 'whole', 'off'];
    const { behind } = await throughAdoptAndApply(box, { names, adopted: ['plain', 'env', 'shadow'], imported });
    expect((await agree(box, names)).behind).toEqual(behind);
    const { notices } = await box.ours('apply');
    expect(notices.filter(({ kind }) => kind === 'refused').map(({ name }) => name)).toEqual(['remote', 'bare']);
  });

  test('requirements that admit by command', async () => {
    const box = await world('codex');
    user(box, named(box, 'exact', 'matched', 'other', 'unlisted').mcpServers);
    const args = [
      { match: 'regex', expression: '.*\\.cjs' },
      { match: 'prefix', value: 'mat' },
    ];
    const identities = { exact: 'node', matched: { executable: 'node', args }, other: 'python' };
    const servers = Object.entries(identities).map(([name, command]) => [name, { identity: { command } }]);
    box.write('etc/codex/requirements.toml', stringify({ mcp_servers: Object.fromEntries(servers) }));
    await throughAdoptAndApply(box, { names: ['exact', 'matched'], adopted: [], imported: ['exact', 'matched'] });
  });

  test('what stops it from starting is a problem', async () => {
    const box = await world('codex');
    user(box, named(box, 'a').mcpServers);
    for (const servers of [{ a: { url: URL } }, { b: { enabled: false } }, { b: box.entry(1) }]) {
      const file = project(box, servers);
      expect((await box.real()).exitCode).toBe(1);
      expect((await box.inventory()).problems).toEqual([
        { file, message: expect.stringContaining('no server at all') },
      ]);
    }
  });
});

describe('Gemini CLI', () => {
  test.each(TRUST_CASES)('folder trust: %s', async (_title, isTrusted, setUp) => {
    const box = await world('gemini');
    const { records = {}, settings, system, defaults, env } = setUp(box.cwd);
    box.write('.gemini/trustedFolders.json', records);
    box.write('.gemini/settings.json', { ...named(box, 'own'), ...settings });
    if (system) box.write('etc/gemini-cli/settings.json', system);
    if (defaults) box.write('etc/gemini-cli/system-defaults.json', defaults);
    Object.assign(box.env, env);
    const expected = isTrusted ? ['own'] : [];
    expect([(await box.real()).names, (await box.inventory()).names]).toEqual([expected, expected]);
  });

  test('extensions, its .env file, and a file with a BOM', async () => {
    const box = await world('gemini');
    box.write('.gemini/trustedFolders.json', { [box.cwd]: 'TRUST_FOLDER' });
    const mcpServers = { ...named(box, 'shadow', 'excluded').mcpServers, vars: box.entry('$X_HOME') };
    box.write('.gemini/settings.json', { mcpServers, mcp: { excluded: ['excluded'] } });
    box.write('.gemini/.env', 'X_HOME=from-home\n');
    const file = box.write('work/repo/.gemini/settings.json', named(box, 'project'));
    const extension = (name, servers) => ({ name, version: '1.0.0', mcpServers: servers });
    box.write(
      '.gemini/extensions/one/gemini-extension.json',
      extension('one', { e1: box.entry('${extensionPath}${/}x', '${workspacePath}'), shadow: box.entry('extension') }),
    );
    box.write('linked/gemini-extension.json', extension('two', named(box, 'e2').mcpServers));
    await box.client('extensions', 'link', join(box.userHome, 'linked'), '--consent');

    const names = ['shadow', 'vars', 'project', 'e1', 'e2'];
    const { starts } = await throughAdoptAndApply(box, { names, adopted: ['shadow', 'vars'] });
    const doctor = await box.ours('doctor');
    expect([doctor.exitCode, doctor.starts]).toEqual([0, expect.arrayContaining(starts)]);

    box.write(file, `\uFEFF${JSON.stringify(named(box, 'project'))}`);
    expect((await box.real()).names).toEqual([]);
    expect((await box.inventory()).problems).toEqual([{ file, message: expect.stringContaining('byte order mark') }]);
  });
});

describe('opencode', () => {
  test('entries that are merged by field, in every layer', async () => {
    const box = await world('opencode');
    const local = (name, more) => ({ type: 'local', command: ['node', ...box.entry(name).args], ...more });
    const mcp = { plain: local('plain'), off: local('off'), env: local('env', { environment: { X_A: '1' } }) };
    box.write('.config/opencode/opencode.json', { mcp: { ...mcp, asleep: local('asleep', { enabled: false }) } });
    box.write('.opencode/opencode.json', { mcp: { dot: local('dot') } });
    box.write('etc/opencode/opencode.json', { mcp: { managed: local('managed') } });
    const file = box.write('work/repo/opencode.json', {
      mcp: { off: { enabled: false }, env: local('project'), asleep: local('still') },
    });

    const names = ['plain', 'env', 'dot', 'managed'];
    await throughAdoptAndApply(box, { names, adopted: ['plain', 'dot'], imported: ['plain', 'dot', 'env'] });
    box.write(file, { mcp: { env: { environment: { X_A: '2' } } } });
    expect((await box.real()).exitCode).toBe(1);
    expect((await box.inventory()).problems).toEqual([{ file, message: expect.stringContaining('needs a `type`') }]);
  });
});
