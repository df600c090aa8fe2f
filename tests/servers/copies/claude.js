// Stands in for a client's window: it starts the servers that it is given, and lends its own stdio to a manager.
// Its file's name is what makes it pass for Claude Code. SIGUSR2 starts again those that have ended.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';

const { servers, manager, pidFile } = JSON.parse(process.env.WINDOW);
const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'claude-code', version: '1' } };
const children = {};

function startServers() {
  for (const [name, { command, args, env }] of Object.entries(servers)) {
    if (children[name]?.exitCode === null && children[name].signalCode === null) continue;
    const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'ignore'] });
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    child.stdin.on('error', () => {});
    send({ id: 0, method: 'initialize', params: hello });
    child.stdout.once('data', () => {
      send({ method: 'notifications/initialized' });
      child.stdout.on('data', (chunk) => writeFileSync(`${pidFile}.heard`, chunk, { flag: 'a' }));
      writeFileSync(pidFile, `${name} ${child.pid}\n`, { flag: 'a' });
    });
    children[name] = child;
  }
}

startServers();
process.on('SIGUSR2', startServers);
spawn(manager[0], manager.slice(1), { stdio: 'inherit' }).on('exit', () => process.exit());
