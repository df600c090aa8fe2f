import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median } from './support/measure.js';

/** The script of the installed package. */
const MANAGER = process.argv[2];
const FILE_BYTES = 20 * 1024 * 1024;
const ROUNDS = 11;

/** A .claude.json that has grown by prompt history, with a server and a secret of its own in each project. */
function claudeFile(projectCount) {
  const server = (n) => ({ command: 'npx', args: ['-y', `server-${n}`], env: { API_TOKEN: `made-up-token-${n}-end` } });
  const prompt = (n) => ({ display: `Prompt ${n}: ${'why does the café test fail? '.repeat(6)}`, pastedContents: {} });
  const promptsEach = Math.ceil(FILE_BYTES / projectCount / (JSON.stringify(prompt(0), null, 2).length + 40));
  const project = (n) => ({
    history: Array.from({ length: promptsEach }, (_, index) => prompt(index)),
    mcpServers: { [`local-${n}`]: server(n) },
    disabledMcpServers: [],
    hasTrustDialogAccepted: true,
  });
  const projects = Object.fromEntries(
    Array.from({ length: projectCount }, (_, n) => [`/work/project-${n}`, project(n)]),
  );
  return JSON.stringify({ projects, mcpServers: { shared: server('shared') } }, null, 2);
}

function timed(args, home) {
  const start = performance.now();
  const options = { cwd: home, env: { HOME: home, USERPROFILE: home }, maxBuffer: Number.POSITIVE_INFINITY };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return { ms: performance.now() - start, stdout };
}

function measure(projectCount) {
  const home = mkdtempSync(join(tmpdir(), 'mm-bench-'));
  try {
    writeFileSync(join(home, '.claude.json'), claudeFile(projectCount));
    const [bare, ours] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      bare.push(timed(['-e', "JSON.parse(require('fs').readFileSync('.claude.json', 'utf8'))"], home).ms);
      const { ms, stdout } = timed([MANAGER, 'inventory', '--json'], home);
      if (JSON.parse(stdout).servers.length !== projectCount + 1) throw new Error('inventory missed servers');
      ours.push(ms);
    }
    return { projectCount, bare: median(bare), ours: median(ours) };
  } finally {
    rmSync(home, { recursive: true });
  }
}

console.log(JSON.stringify([100, 2000].map(measure)));
