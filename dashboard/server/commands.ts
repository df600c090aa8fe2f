// The commands that the page names. Other users of the machine can read them, so they hold no home and no secret.
import { sep } from 'node:path';
import { loadSettingsInForce } from '../../src/config/load.ts';
import { findOwnArgv } from '../../src/config/own-command.ts';
import { homeArgs } from '../../src/config/paths.ts';
import { redactorFor } from '../../src/config/secrets-redactor.ts';
import type { Machine } from '../../src/core/machine.ts';
import { commandLine } from '../../src/core/text.ts';
import { mainScript } from '../../src/system/bundles.ts';
import { canonical } from '../../src/system/folders.ts';
import { withoutSpaces } from '../../src/system/windows/short-path.ts';
import type { OwnCommands } from '../shared/states.ts';

/** A command line in which the shell fills in the home folder. On Windows that shell is PowerShell. */
export function withHomeUnnamed(argv: readonly string[], homes: readonly string[], platform: string): string {
  const words = argv.map((word, index) => {
    const rest = homes.flatMap((home) => (word.startsWith(home) ? word.slice(home.length) : []))[0];
    if (rest === undefined) return commandLine([word], platform);
    // Between quotes a tilde would stay as it is.
    if (platform !== 'win32') return `~/${commandLine([rest], platform)}`;
    return `${index === 0 ? '& ' : ''}"$HOME\\${commandLine([rest], platform).replace(/^"|"$/g, '')}"`;
  });
  return words.join(' ');
}

export function ownCommands(machine: Machine, port: number): OwnCommands {
  const { userHome, stateDir, platform } = machine;
  const homes = [userHome, canonical(userHome)].flatMap((home) => [home + sep, withoutSpaces(home + sep)]);
  const usual = withHomeUnnamed(findOwnArgv(), homes, platform);
  // What npx was asked to install may be an address with a password, or with the home folder inside it.
  const tells = homes.some((home) => usual.includes(home)) || redactorFor(machine).text(usual) !== usual;
  const direct = [withoutSpaces(process.execPath), mainScript(), ...homeArgs(machine)];
  const ours = tells ? withHomeUnnamed(direct, homes, platform) : usual;
  const isUsualPort = loadSettingsInForce({ ...machine, cwd: stateDir }).settings.dashboardPort === port;
  return { dashboard: `${ours} dashboard${isUsualPort ? '' : ` --port ${port}`}`, autostart: `${ours} autostart on` };
}
