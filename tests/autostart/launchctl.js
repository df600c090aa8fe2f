// Stands in for launchctl. Python's plistlib reads the agent, whose command then runs as launchd would run it.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const READ = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))';
const [verb, target, file] = process.argv.slice(2);
const job = join(process.env.HOME, 'job.json');

if (verb === 'bootstrap') {
  if (existsSync(job)) process.exit(5);
  const agent = JSON.parse(execFileSync('python3', ['-c', READ, file]));
  const [command, ...args] = agent.ProgramArguments;
  const env = { HOME: process.env.HOME, PATH: '/usr/bin:/bin:/usr/sbin:/sbin' };
  const child = spawn(command, args, { cwd: '/', env, detached: true, stdio: 'ignore' });
  child.unref();
  writeFileSync(job, JSON.stringify({ agent, pid: child.pid }));
} else if (target.split('/').length === 3 && verb !== 'enable') {
  if (!existsSync(job)) process.exit(113);
  if (verb === 'bootout') {
    process.kill(JSON.parse(readFileSync(job, 'utf8')).pid);
    rmSync(job);
  }
}
