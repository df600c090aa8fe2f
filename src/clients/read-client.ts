import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import { mergeFields } from '../../plugins/entries/merge.ts';
import { type FileEntries, readEntries, type ScopedEntry } from '../../plugins/entries/read.ts';
import type { ConfiguredServer, FileProblem } from '../core/client-entries.ts';
import type { Machine } from '../core/machine.ts';
import { nativePath } from '../system/folders.ts';
import { applyClientEnv } from './client-env.ts';
import { findClientFiles } from './client-files.ts';
import type { ClientSettings } from './client-settings.ts';
import type { Documents } from './documents.ts';
import { applyEditorState } from './editor-state.ts';
import type { ClientFile } from './files.ts';
import { appliesIn, Layers } from './layers.ts';
import { joinOverrides } from './overrides.ts';
import { applyPrecedence, hidePluginTwins, type Sourced } from './precedence.ts';
import { applyApprovals, applySwitches, applyTrustGate, sandboxSetting, switchOff } from './switches.ts';
import { fileFaults, reportUselessRelay, strayServers } from './unloaded.ts';

/** One client's files and servers, as that client would load them. */
export interface ClientReading {
  files: ClientFile[];
  found: Sourced[];
  pluginServers: ConfiguredServer[];
  settings: ClientSettings;
  layers: Layers;
  /** What this client would not load, though we or another client can. */
  faults: FileProblem[];
}

/** Adds to an entry what is known of it from its place alone. A copy would cost more than reading it did. */
export function configuredServer(
  entry: ScopedEntry,
  { client, path, scope, project, plugin }: Pick<ClientFile, 'client' | 'path' | 'scope' | 'project' | 'plugin'>,
): ConfiguredServer {
  const pattern = (plugin && client.plugins?.serverName) ?? '<server>';
  return Object.assign(entry, {
    name: pattern.replace(/<server>|<plugin>/g, (part) => (part === '<server>' ? entry.name : (plugin?.name ?? ''))),
    client: client.id,
    scope: entry.scope ?? scope,
    section: entry.project ?? null,
    project: entry.project === undefined ? project : nativePath(entry.project),
    file: path,
    alsoReadBy: [],
    disabledBy: null,
    disabledInProjects: [],
    disabledHere: null,
    distrust: null,
    approved: scope !== 'project',
    overriddenBy: null,
    definition: null,
    plugin: plugin ?? null,
    clientEnv: {},
    projectEnv: {},
  });
}

function readFile(source: ClientFile, layers: Layers, documents: Documents): FileEntries {
  const { path, dialect, overrides } = source;
  const document = documents.read(path, dialect.format);
  for (const { key } of dialect.format === 'json' ? dialect.sections : []) documents.reportRepeatedKeys(path, key);
  return readEntries(dialect, document, (slot) => ({
    ...layers.around(source, slot),
    value: mergeFields(slot.value, overrides),
  }));
}

/** The entries of these files, before any setting is applied. */
export function readFiles(files: ClientFile[], settings: ClientSettings): ClientReading {
  const { client, documents } = settings;
  const layers = new Layers(files, documents);
  const found: Sourced[] = [];
  const faults = files.flatMap((file) => fileFaults(file, documents));
  for (const source of files) {
    const { path, rule, project, plugin } = source;
    const reading = readFile(source, layers, documents);
    const cost = client.invalidEntry === 'fatal' && !plugin ? ` ${client.name} then loads no server at all.` : '';
    // A shared file's faults are its owner's to report.
    for (const { message } of rule.shared ? [] : [...reading.faults, ...reading.rejections])
      faults.push({ file: path, message: message + cost });
    for (const { name, enabled } of reading.toggles) {
      for (const { server } of found.filter((earlier) => earlier.server.name === name)) {
        if (!enabled) switchOff(settings, server, { project, reason: path });
        else if (project === null) Object.assign(server, { enabled, disabledBy: null });
      }
    }
    for (const entry of reading.entries) {
      const switches = plugin?.off.filter(({ server = entry.name }) => server === entry.name) ?? [];
      const server = configuredServer(entry, source);
      for (const off of switches) switchOff(settings, server, off);
      found.push({ source, server });
    }
  }
  const strays = strayServers(settings, new Set(found.map(({ server }) => server.name)));
  const pluginServers = found.flatMap(({ server }) => (server.plugin ? server : []));
  return { files, found, pluginServers, settings, layers, faults: [...faults, ...strays] };
}

/** A merged entry is only as approved as each project file that it takes fields from. */
function withholdMerged({ found, layers, settings }: ClientReading): void {
  for (const { server } of found.filter((one) => one.server.scope === 'project' && one.server.approved)) {
    const sources = layers.named(server.name).filter(({ source }) => appliesIn(source, server.project));
    server.approved = sources.every(({ source: { project } }) => project === null || settings.trusts(project));
  }
}

/** Arguments that are laid over a relay's leave our launcher with no `run`, so that it reads as our manager. */
function reportReplacedArguments({ found, layers, settings }: ClientReading): void {
  for (const { server: merged } of found.filter(
    ({ server }) => server.isManager && layers.named(server.name).length > 1,
  )) {
    const relay = found.find(({ server }) => server.name === merged.name && server.wrapper)?.server;
    if (relay) reportUselessRelay(settings, relay, `its namesake in ${merged.file} replaces the relay's arguments`);
  }
}

function applySettings(reading: ClientReading): void {
  const { found, files, settings } = reading;
  const servers = found.map(({ server }) => server);
  const exclusive = files.find(({ rule }) => rule.exclusive);
  for (const server of servers) {
    if (exclusive && server.file !== exclusive.path)
      switchOff(settings, server, { project: null, reason: exclusive.path });
    const sandbox = sandboxSetting(settings, server.project);
    server.sandboxed ||= sandbox !== undefined;
    if (sandbox && server.wrapper && server.enabled)
      reportUselessRelay(settings, server, `${sandbox} puts it in a sandbox, where the launcher is out of reach`);
  }
  reportReplacedArguments(reading);
  applyClientEnv(servers, settings);
  applySwitches(servers, settings);
  applyEditorState(found, settings);
  applyApprovals(servers, settings);
  applyTrustGate(servers, settings);
  withholdMerged(reading);
  applyPrecedence(found, settings);
  hidePluginTwins(servers, settings);
  const joined = joinOverrides(servers, settings);
  if (joined.size > 0) reading.found = found.filter(({ server }) => !joined.has(server));
}

export function readClient(
  machine: Machine,
  client: ClientDescriptor,
  documents: Documents,
  current: readonly string[],
): ClientReading {
  const { files, settings } = findClientFiles(machine, client, documents, current);
  const reading = readFiles(files, settings);
  if (reading.found.length > 0) applySettings(reading);
  return reading;
}
