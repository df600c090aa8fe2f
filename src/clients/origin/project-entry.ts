// What an override's relay is to run. The client does not judge an override, so its approval is applied here.

import { ownCommand } from '../../config/own-command.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { UserError } from '../../core/errors.ts';
import { currentProjects } from '../../system/folders.ts';
import { findClientFiles } from '../client-files.ts';
import type { ClientSettings } from '../client-settings.ts';
import { loadClients } from '../descriptors.ts';
import { Documents } from '../documents.ts';
import { Expansion } from '../expansion.ts';
import type { ClientFile } from '../files.ts';
import { serverArgv } from '../launch-view.ts';
import { readFiles } from '../read-client.ts';
import { applyApprovals, applySwitches } from '../switches.ts';
import type { LookupResult, RelayStart, StartedRelay } from './types.ts';

function startOf({ machine, start }: StartedRelay, entry: ConfiguredServer, { client }: ClientSettings): RelayStart {
  const expansion = new Expansion({ ...machine, env: start.env }, entry, client);
  const env = { ...start.env };
  for (const [name, text] of Object.entries(entry.env)) env[name] = expansion.text(text, 'env');
  if (entry.transport === 'stdio') {
    const command = serverArgv(entry).map((word, index) => expansion.text(word, index === 0 ? 'command' : 'args'));
    return { ...start, env, run: { ...start.run, command } };
  }
  const headerVariables: Record<string, string> = {};
  for (const [index, [header, text]] of Object.entries(entry.headers).entries()) {
    headerVariables[header] = `MCP_HEADER_${index}`;
    env[`MCP_HEADER_${index}`] = expansion.text(text, 'headers');
  }
  const url = expansion.text(entry.url ?? '', 'url');
  return { ...start, env, run: { ...start.run, url, transport: entry.transport, headerVariables } };
}

/** The settings that can withdraw an entry, whether or not they exist. The client's own state changes too often to watch. */
function decidingFiles(settings: ClientSettings, files: readonly ClientFile[]): string[] {
  const { switches, approvals } = settings.client;
  const all = [...switches, ...approvals].flatMap((setting) => settings.filesOf(setting));
  return all.filter((path) => !files.some((file) => file.scope === 'user' && file.path === path));
}

/** Finds the entry that the client would load in this folder if there were no override. */
export function lookUpProjectEntry(relay: StartedRelay): LookupResult {
  const { machine } = relay;
  const { name, client: id } = relay.start.run;
  const client = loadClients(machine).clients.find((candidate) => candidate.id === id);
  if (!client) return { withheld: `"${name}" runs a project's entry, and needs the --client whose entry that is.` };
  const [documents, current] = [new Documents(), currentProjects(machine)];
  const { files, settings } = findClientFiles(machine, client, documents, current);
  const here = files.filter(({ scope, project }) => scope === 'project' && current.includes(project ?? ''));
  const deciding = [...new Set([...here.map(({ path }) => path), ...decidingFiles(settings, files)])];
  const withheld = (reason: string): LookupResult => ({ deciding, withheld: `"${name}" does not run: ${reason}` });
  const release = `To take the relay out, run: ${ownCommand('release', name, '--client', client.id, '--write')}`;

  const found = readFiles(here, settings).found.findLast(({ server }) => server.name === name);
  if (!found) {
    const broken = here.find(({ path, dialect }) => documents.isBroken(path, dialect.format));
    return withheld(broken ? `${broken.path} cannot be read.` : `the project's file no longer has it. ${release}`);
  }
  // The client judges every project file by the settings of the folder that it has open.
  const entry = { ...found.server, project: machine.cwd };
  const exclusive = files.find(({ rule }) => rule.exclusive);
  applySwitches([entry], settings);
  applyApprovals([entry], settings);
  if (exclusive || !entry.enabled)
    return withheld(`it is switched off by ${exclusive?.path ?? entry.disabledBy ?? entry.file}.`);
  if (!entry.approved) return withheld(`${client.name} has no approval for it. Approve ${entry.file} there.`);
  if (entry.wrapper) return withheld(`${entry.file} now starts a relay of its own. ${release}`);
  try {
    return { deciding, origin: found.server, start: startOf(relay, entry, settings) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return withheld(`${error.message} ${release}`);
  }
}
