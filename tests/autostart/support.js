import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../support/free-port.js';
import { sandbox } from '../support/sandbox.js';

/** All that a unit, a property list or a shell could take for syntax. */
export const HARD_NAME = `A é %h $HOME \${X} "q" it's <&> \\ ;=`;

/** A user whose state folder has a hard name, with the dashboard on a free port. */
export async function autostartBox(config = {}) {
  const [box, port] = [sandbox(), await freePort()];
  const stateDir = join(box.userHome, HARD_NAME);
  mkdirSync(stateDir, { mode: 0o700 });
  box.env.MCP_MANAGER_HOME = stateDir;
  const configure = (settings) =>
    box.write(join(stateDir, 'mcp-manager.config.json'), { dashboardPort: port, ...settings });
  configure(config);
  return {
    ...box,
    stateDir,
    port,
    configure,
    context: { ...box.context, stateDir },
    async state(...args) {
      const { stdout, stderr } = await box.cli(['autostart', ...args, '--json']);
      if (!stdout) throw new Error(stderr);
      return JSON.parse(stdout);
    },
  };
}
