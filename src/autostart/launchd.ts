import { join } from 'node:path';
import type { Machine } from '../core/machine.ts';
import { entryFile, ServiceManager } from './service-manager.ts';
import { entryName, FILE_NOTICE, residentCommand, type StartEntry } from './start-entry.ts';
import { waitUntil } from './wait.ts';

const string = (text: string): string => `<string>${text.replace(/[&<>\r]/g, (c) => `&#${c.charCodeAt(0)};`)}</string>`;

// launchd cannot tell exit codes apart, so with `SuccessfulExit` a launcher that finds no Node would run every 10 s.
function plistText(label: string, command: readonly string[]): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${FILE_NOTICE} -->
<plist version="1.0">
<dict>
  <key>Label</key>
  ${string(label)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join('\n    ')}
  </array>
  <key>RunAtLoad</key>
  <true/>
  <key>KeepAlive</key>
  <dict>
    <key>Crashed</key>
    <true/>
  </dict>
  <key>AbandonProcessGroup</key>
  <true/>
  <key>ProcessType</key>
  <string>Interactive</string>
</dict>
</plist>
`;
}

export function launchAgent(machine: Machine): StartEntry {
  const label = `local.${entryName(machine)}`;
  const file = join(machine.userHome, 'Library', 'LaunchAgents', `${label}.plist`);
  const domain = `gui/${process.getuid?.()}`;
  const service = `${domain}/${label}`;
  const launchctl = new ServiceManager(machine, join(machine.systemRoot ?? '/', 'bin', 'launchctl'));
  return {
    ...entryFile(machine, file),
    wanted: plistText(label, residentCommand(machine)),
    logHint: `launchctl print ${service}`,
    async obstacle() {
      const { ok, complaint } = await launchctl.ask('print', domain);
      return ok
        ? undefined
        : `You are not logged in at this Mac's desktop (${complaint}). Log in there, and try again.`;
    },
    async isEnabled() {
      const { output } = await launchctl.ask('print-disabled', domain);
      // Older systems say `true`.
      return !['disabled', 'true'].some((word) => output.includes(`"${label}" => ${word}`));
    },
    enable: () => launchctl.demand('enable', service),
    start: () => launchctl.demand('bootstrap', domain, file),
    async stop() {
      await launchctl.ask('bootout', service);
      // `bootout` may return while the job is still leaving, and `bootstrap` fails until it has left.
      await waitUntil(async () => !(await launchctl.ask('print', service)).ok);
    },
    // launchd reads the folder at each login, so a file that is gone needs nothing more.
    disable: async () => {},
  };
}
