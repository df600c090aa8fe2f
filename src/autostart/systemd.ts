import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { ownCommand } from '../config/own-command.ts';
import type { Machine } from '../core/machine.ts';
import { installedProgram } from '../system/search-path.ts';
import { entryFile, ServiceManager } from './service-manager.ts';
import { entryName, FILE_NOTICE, residentCommand, type StartEntry } from './start-entry.ts';

/** One argument of ExecStart, in which systemd would expand `%` and `$` even between quotes. */
function quoted(word: string): string {
  const escaped = word
    .replace(/[\\"]/g, '\\$&')
    .replace(/[%$]/g, '$&$&')
    .replace(/\p{Cc}/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `"${escaped}"`;
}

function unitText(command: readonly string[]): string {
  return `# ${FILE_NOTICE}
[Unit]
Description=mcp-manager's dashboard and gateway
StartLimitIntervalSec=120
StartLimitBurst=5

[Service]
# Through sh, because systemd refuses a program whose path holds a quote or a backslash.
ExecStart=/bin/sh -c 'exec "$$0" "$$@"' ${command.map(quoted).join(' ')}
SyslogIdentifier=mcp-manager
Restart=on-failure
RestartSec=2
# The launcher, its runtime or Node.js is gone.
RestartPreventExitStatus=126 127
# It ends its own servers. Host services, and a browser that a server opened, live on.
KillMode=process
TimeoutStopSec=30

[Install]
WantedBy=default.target
`;
}

export function systemdUnit(machine: Machine): StartEntry {
  const unit = `${entryName(machine)}.service`;
  // A shell's XDG_CONFIG_HOME need not be systemd's. Given the whole path, `enable` links the unit where it must.
  const folder = join(machine.userHome, '.config', 'systemd', 'user');
  const file = join(folder, unit);
  const program = installedProgram('systemctl', machine.env);
  const systemctl = new ServiceManager(machine, program ?? '/usr/bin/systemctl', ['--user']);
  return {
    ...entryFile(machine, file),
    wanted: unitText(residentCommand(machine)),
    logHint: `journalctl --user --unit ${unit}`,
    async obstacle() {
      const { ok, complaint } = await systemctl.ask('show', '--property=Version');
      if (ok) return undefined;
      const remedy = `Have your desktop or your init system run: ${ownCommand('autostart', 'keep')}`;
      return `There is no systemd user session here${program ? ` (${complaint})` : ''}. ${remedy}`;
    },
    isEnabled: async () => (await systemctl.ask('is-enabled', unit)).output === 'enabled',
    enable: () => systemctl.demand('enable', file),
    async start() {
      // Earlier failures would count against the limit on starts.
      await systemctl.ask('reset-failed', unit);
      await systemctl.demand('start', unit);
    },
    stop: async () => void (await systemctl.ask('stop', unit)),
    async disable() {
      await systemctl.ask('reset-failed', unit);
      await systemctl.ask('disable', unit);
      rmSync(join(folder, 'default.target.wants', unit), { force: true });
    },
  };
}
