import { clientEnvIn } from '../../clients/client-env.ts';
import { type LaunchView, launchView } from '../../clients/launch-view.ts';
import {
  evades,
  type Policies,
  type PolicySubject,
  type Switch,
  switchesOff,
  withoutRelay,
} from '../../clients/policy.ts';
import { twinKey, twinKeyOf } from '../../clients/precedence.ts';
import type { Environment } from '../../core/servers.ts';
import { type EntryChange, startsUs } from './change.ts';

function environmentOf({ reading: { settings }, project }: EntryChange): Environment {
  return { ...settings.machine.env, ...clientEnvIn(settings, project ?? settings.machine.cwd).clientEnv };
}

/** Why a client's lists would stop the edited entry, or would no longer stop a server that they are meant to. */
export function policyObstacle(change: EntryChange, policies: Policies): string | undefined {
  const { reading, file, name, project, before, after } = change;
  const client = file.client.name;
  if (!after.entry) return undefined;
  const [unreadable] = startsUs(after.entry) ? policies.unreadable : [];
  if (unreadable) return `${client} has a policy in ${unreadable}, which cannot be read and may block the relay.`;

  const switches = policies.concerning(project);
  if (switches.length === 0) return undefined;
  const env = environmentOf(change);
  const scope = project !== null && file.project === null ? 'local' : file.scope;
  const subject = (view: LaunchView): PolicySubject => ({ name, scope, ...view });
  const [now, real] = [
    subject(launchView(after.entry, env)),
    subject(withoutRelay(reading.settings, after.entry, env)),
  ];
  const was = before.entry && subject(launchView(before.entry, env));
  // A new entry harms no project that turns it away, and the user's own switches are for the user to flip.
  const isNews = (found: Switch): boolean =>
    was ? !switchesOff(found, was) : found.project === null && ['policy', 'requirements'].includes(found.rule.kind);
  const blocking = switches.find((found) => switchesOff(found, now) && isNews(found));
  if (blocking && switchesOff(blocking, real))
    return `${client} would not start it: ${blocking.reason} does not admit it.`;
  if (blocking) return `${client} would block the relay: ${blocking.reason} admits the server only as it is.`;
  const evaded = switches.find((found) => evades(found, real, now));
  return evaded && `It is ruled out by ${evaded.reason}, and a relay would hide it from that rule.`;
}

/** Why the client would run a plugin's copy of the server beside this one. */
export function twinObstacle(change: EntryChange): string | undefined {
  const { reading, file, project, before, after } = change;
  if (!file.client.plugins?.hidesTwins || !after.entry?.wrapper || before.entry?.wrapper) return undefined;
  const candidates = reading.pluginServers.filter(
    (server) => server.enabled && (project === null || (server.project ?? project) === project),
  );
  if (candidates.length === 0) return undefined;
  const key = twinKey(withoutRelay(reading.settings, after.entry, environmentOf(change)));
  const twin = candidates.find((server) => twinKeyOf(server, reading.settings) === key);
  return (
    twin && `Behind a relay, ${file.client.name} would start its twin ${twin.name} too. Switch that plugin off first.`
  );
}
