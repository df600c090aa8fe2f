import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { planLaunch } from '../../packages/npx/plan.ts';
import { type PackageLaunch, withVersion } from '../../versions/command.ts';
import { KeptInstalls } from '../../versions/kept.ts';
import { linkInstall } from '../../versions/link-install.ts';
import { installerOf } from './installer.ts';

/**
 * Gives an exact version's folder in npx's cache the install of that version that an unpinned command ran. A new one
 * would get today's dependencies, with which an old version may not work.
 */
export async function reuseInstall(subject: PackageLaunch, server: string, version: string): Promise<void> {
  const { launch, called, stateDir } = subject;
  const pinned = planLaunch({ ...launch, args: withVersion(called, launch.args, version) }, stateDir);
  if (!('copy' in pinned) || existsSync(pinned.folder)) return;
  const installer = installerOf(subject);
  if (!installer) return;
  const kept = new KeptInstalls(stateDir, [server, installer.source]).list().find(({ release }) => release === version);
  const present = await installer.present();
  const unfinished = `${pinned.folder}.${process.pid}`;
  try {
    if (kept) await linkInstall(kept.folder, unfinished);
    else if (present?.release === version) await present.save(unfinished);
    else return;
    await rename(unfinished, pinned.folder);
  } catch {
    // npx installs it anew.
    await rm(unfinished, { recursive: true, force: true });
  }
}
