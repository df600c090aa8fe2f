import { becomeResident, residentEnvironment } from '../../src/autostart/resident.ts';
import { prepareStateDir } from '../../src/config/load.ts';
import { redactorFor } from '../../src/config/secrets-redactor.ts';
import { failureText } from '../../src/core/errors.ts';
import type { Context } from '../../src/servers/context.ts';
import { signalled } from '../../src/system/signals.ts';
import { DashboardHost } from './host.ts';

/** Serves the dashboard and the gateway until told to stop. Its output goes to the system's log, so it prints no link. */
export async function keepDashboardUp(given: Context): Promise<void> {
  const stopped = signalled();
  // launchd starts us in `/`, and no project's file may choose the port.
  process.chdir(given.userHome);
  const context = { ...given, cwd: given.stateDir, env: residentEnvironment(given), caller: {} };
  const log = (message: string): void => context.progress(redactorFor(context).text(message));
  prepareStateDir(context.stateDir);
  const host = new DashboardHost(context, { loadApp: () => import('./app.ts') });
  const open = async (): Promise<void> => {
    const obstacle = await host.open();
    if (obstacle) log(obstacle);
  };
  if (!(await becomeResident(context.stateDir, open))) return log('It is running already.');

  // Nobody is there to start it again, and only systemd would.
  process.on('uncaughtException', (error) => log(failureText(error)));
  process.stderr.on('error', () => {});
  await stopped;
  await host.close();
}
