import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import type { ConfiguredServer } from '../core/client-entries.ts';
import { groupBy } from '../core/group-by.ts';
import { canonical } from '../system/folders.ts';
import type { ClientSettings } from './client-settings.ts';
import { launchView } from './launch-view.ts';
import { Policies, switchesOff, withoutRelay } from './policy.ts';
import { distrustOf } from './trust-gate.ts';
import { reportUselessRelay } from './unloaded.ts';

/** Switches a server off, or notes the project in which it is off where the server is every project's. */
export function switchOff(
  settings: ClientSettings,
  server: ConfiguredServer,
  { project, reason }: { project: string | null; reason: string },
): void {
  if (!server.enabled) return;
  if (project !== null && server.project === null) {
    if (!server.disabledInProjects.includes(project)) server.disabledInProjects.push(project);
    if (settings.current.includes(canonical(project))) server.disabledHere ??= reason;
  } else if (project === null || settings.governing(server.project ?? '').includes(canonical(project))) {
    server.enabled = false;
    server.disabledBy = reason;
  }
}

/** Applies the lists and states with which a client switches servers off outside their entries. */
export function applySwitches(servers: readonly ConfiguredServer[], settings: ClientSettings): void {
  const policies = new Policies(settings);
  for (const server of servers) {
    const { name, scope, project, clientEnv, plugin, wrapper } = server;
    const switches = policies.concerning(project);
    if (switches.length === 0) continue;
    const env = { ...settings.machine.env, ...clientEnv, ...plugin?.env };
    const subject = { name, scope, ...launchView(server, env) };
    for (const found of switches.filter((one) => switchesOff(one, subject))) {
      if (wrapper && server.enabled && !switchesOff(found, { name, scope, ...withoutRelay(settings, server, env) }))
        reportUselessRelay(settings, server, `${found.reason} admits the server and blocks its relay`);
      switchOff(settings, server, found);
    }
  }
}

/**
 * Marks the project entries that the user has let their client run. What a project's own files or a blanket setting
 * approve counts only in a folder that the user has trusted, since a clone can ship the first and match the second.
 */
export function applyApprovals(servers: readonly ConfiguredServer[], settings: ClientSettings): void {
  const pending = servers.filter(({ scope }) => scope === 'project');
  const { trust, approvals } = settings.client;
  if (pending.length === 0 || !trust) return;
  const grants = groupBy(
    approvals.flatMap((setting) =>
      settings.values(setting).map((grant) => ({ ...grant, ownFolder: setting.ownFolder })),
    ),
    ({ project }) => project && canonical(project),
  );
  for (const server of pending) {
    const project = server.project ?? '';
    const granted = [null, ...settings.governing(project)]
      .flatMap((folder) => grants.get(folder) ?? [])
      .filter((grant) => !grant.ownFolder || grant.project === project)
      .filter(({ value }) => value === true || (Array.isArray(value) && value.includes(server.name)));
    const grantedInPerson = granted.some((grant) => !grant.shipped && grant.project !== null);
    server.approved = grantedInPerson || (settings.trusts(project) && (approvals.length === 0 || granted.length > 0));
  }
}

/** Notes where the client starts no server for want of trust. That also takes back a project entry's approval. */
export function applyTrustGate(servers: readonly ConfiguredServer[], settings: ClientSettings): void {
  const { machine, client, current } = settings;
  if (!client.trust?.gate) return;
  const { caller, cwd, userHome } = machine;
  // The page is in no folder. A client that has started us trusts this one, perhaps on its editor's word.
  const isMoot = (caller?.isPage && cwd === userHome) || caller?.client === client.id;
  for (const [project, inProject] of groupBy(servers, (server) => server.project)) {
    const isHere = project === null || current.includes(canonical(project));
    const distrust = isHere && isMoot ? null : distrustOf(settings, isHere ? cwd : project);
    for (const server of inProject) {
      server.distrust = distrust;
      if (distrust && server.scope === 'project') server.approved = false;
    }
  }
}

/**
 * Whether its client is known not to load an entry. Most clients keep their approvals where we cannot read them, and a
 * gate lets more through than we take for approved.
 */
export const awaitsApproval = (
  { approved, distrust }: ConfiguredServer,
  client: ClientDescriptor | undefined,
): boolean => !approved && client?.trust !== undefined && (!client.trust.gate || distrust !== null);

/** The setting by which the client runs all its servers in a sandbox, in some project or in every one. */
export function sandboxSetting(settings: ClientSettings, project: string | null): string | undefined {
  const { sandbox } = settings.client;
  if (!sandbox) return undefined;
  const isOn = (value: unknown): boolean =>
    Boolean(value) && !['0', 'false'].includes(String(value)) && (value as { enabled?: unknown }).enabled !== false;
  if (sandbox.variable && isOn(settings.machine.env[sandbox.variable])) return sandbox.variable;
  const found = settings
    .values(sandbox)
    .find((set) => isOn(set.value) && (project === null || set.project === null || set.project === project));
  return found && `${sandbox.key.join('.')} in ${found.file}`;
}
