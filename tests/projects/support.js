import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { rawClient, strictServer } from '../support/peer.js';
import { sandbox } from '../support/sandbox.js';

/** A scratch user with a second project, and ways to act as a client that reads their files. */
export function projectsBox(config) {
  const box = sandbox(config);
  const other = join(box.userHome, 'other');
  mkdirSync(other);
  const text = (path) => readFileSync(join(box.userHome, path), 'utf8');
  return {
    ...box,
    other,
    text,
    read: (path) => JSON.parse(text(path)),
    options: () => JSON.parse(text('.mcp-manager/mcp-manager.config.json')).servers ?? {},
    /** An entry for the strict server, which logs to a folder named by `tag`. */
    entry(tag) {
      mkdirSync(join(box.userHome, 'logs', tag), { recursive: true });
      return {
        command: process.execPath,
        args: [strictServer, tag],
        env: { STRICT_DIR: join(box.userHome, 'logs', tag) },
      };
    },
    hasRun: (tag) => existsSync(join(box.userHome, 'logs', tag, 'received')),
    /** Starts an entry and greets it. `roots` are the folders that the client says it has open. */
    async start({ command, args, env }, { cwd = box.cwd, variables, roots } = {}) {
      const child = spawn(command, args, { cwd, env: { ...box.env, ...variables, ...env } });
      const client = Object.assign(rawClient(child), { roots });
      onTestFinished(() => client.close());
      const answered = new Set();
      child.stdout.on('data', () => {
        for (const { id } of client.heard('roots/list').filter((one) => !answered.has(one.id))) {
          answered.add(id);
          client.send({ id, result: { roots: client.roots.map((folder) => ({ uri: `file://${folder}` })) } });
        }
      });
      await client.greet({ capabilities: roots ? { roots: { listChanged: true } } : {} });
      return client;
    },
  };
}

export const runs = async (client, tool = 'echo') => !(await client.call(tool, { text: 'x' })).result.isError;
