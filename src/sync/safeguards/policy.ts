import { resolveReferences, UnsetReference } from '../../config/resolve.ts';
import type { ClientEntry } from '../../core/inventory.ts';
import { clientEnvIn } from '../../inventory/client-env.ts';
import { launchView } from '../../inventory/launch-view.ts';
import { evades, type Subject, type Switch, switchesOff } from '../../inventory/policy.ts';
import { twinKey, twinKeyOf } from '../../inventory/precedence.ts';
import { canonical } from '../../inventory/projects.ts';
import { type EntryChange, startsUs } from './change.ts';

function subjectOf({ reading: { settings }, file, name, project }: EntryChange, entry: ClientEntry): Subject {
  const { clientEnv } = clientEnvIn(settings, project ?? settings.machine.cwd);
  const scope = project !== null && file.project === null ? 'local' : file.scope;
  return { name, scope, ...launchView(entry, { ...settings.machine.env, ...clientEnv }) };
}

/** The server behind a relay, as its client would see it without one. */
function realServer(change: EntryChange, entry: ClientEntry): Subject {
  const { machine, documents } = change.reading.settings;
  const subject = subjectOf(change, { ...entry, wrapper: null });
  const own = entry.wrapper?.kind === 'inventory' && documents.inventoryEntry(machine.home, entry.wrapper.name);
  if (!own) return subject;
  const filled = (text: string): string => {
    try {
      return resolveReferences(text, machine);
    } catch (error) {
      if (error instanceof UnsetReference) return text;
      throw error;
    }
  };
  const words = own.command === undefined ? [] : [own.command, ...(own.args ?? [])].map(filled);
  return { ...subject, words, url: own.url === undefined ? null : filled(own.url) };
}

/** Why a client's lists would stop the edited entry, or would no longer stop a server that they are meant to. */
export function policyObstacle(change: EntryChange, switches: readonly Switch[]): string | undefined {
  const { reading, project, before, after } = change;
  const { client } = reading.settings;
  if (!after.entry) return undefined;
  const [unreadable] = startsUs(after.entry)
    ? client.switches.flatMap((rule) => reading.settings.unreadable(rule))
    : [];
  if (unreadable) return `${client.name} has a policy in ${unreadable}, which cannot be read and may block the relay.`;

  const folders = project === null ? undefined : reading.settings.governing(project);
  const inReach = switches.filter((found) => !folders || !found.project || folders.includes(canonical(found.project)));
  if (inReach.length === 0) return undefined;
  const [now, real] = [subjectOf(change, after.entry), realServer(change, after.entry)];
  const was = before.entry && subjectOf(change, before.entry);
  // A new entry harms no project that turns it away, and the user's own switches are for the user to flip.
  const isNews = (found: Switch): boolean =>
    was ? !switchesOff(found, was) : found.project === null && ['policy', 'requirements'].includes(found.rule.kind);
  const blocking = inReach.find((found) => switchesOff(found, now) && isNews(found));
  if (blocking && switchesOff(blocking, real))
    return `${client.name} would not start it: ${blocking.reason} does not admit it.`;
  if (blocking)
    return `${client.name} would block the relay: ${blocking.reason} admits the server only by its own command or URL.`;
  const evaded = inReach.find((found) => evades(found, real, now));
  return evaded && `It is ruled out by ${evaded.reason}, and a relay would hide it from that rule.`;
}

/** Why the client would run a plugin's copy of the server beside this one. */
export function twinObstacle(change: EntryChange): string | undefined {
  const { reading, project, before, after } = change;
  const { client } = reading.settings;
  if (!client.plugins?.hidesTwins || !after.entry?.wrapper || before.entry?.wrapper) return undefined;
  const candidates = reading.pluginServers.filter(
    (server) => server.enabled && (project === null || (server.project ?? project) === project),
  );
  const key = candidates.length > 0 && twinKey(realServer(change, after.entry));
  const twin = candidates.find((server) => twinKeyOf(server, reading.settings) === key);
  return twin && `Behind a relay, ${client.name} would start its twin ${twin.name} too. Switch that plugin off first.`;
}
