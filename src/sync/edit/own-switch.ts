// A client's own ways to switch a server off: a field of the entry, or a setting that lists servers by name.
import { type ConfigDocument, openDocument } from '../../../plugins/formats/index.ts';
import type { ClientSettings } from '../../clients/client-settings.ts';
import { launchView } from '../../clients/launch-view.ts';
import { Policies, switchesOff } from '../../clients/policy.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { type JsonPath, listAt, valueAt } from '../../core/json.ts';
import { projectKeyIn } from '../entries/project-key.ts';

type Rule = ClientSettings['client']['switches'][number];

export interface SettingEdit {
  file: string;
  client: string;
  edit(text: string): string;
  /** The one project in which it holds, where the server is in all. */
  onlyIn: string | null;
  /** The client keeps this setting for each project. */
  byProject: boolean;
}

/** The setting's path, with the project as the file spells it. */
function pathOf({ value }: ConfigDocument, { key }: Rule, project: string): JsonPath {
  const at = key.indexOf('<project>');
  return at < 0 ? key : key.with(at, projectKeyIn(valueAt(value, ...key.slice(0, at)), project));
}

function settingEdit(settings: ClientSettings, server: ConfiguredServer, rule: Rule, file: string, enabled: boolean) {
  const { name, client } = server;
  const project = server.project ?? settings.governing(settings.machine.cwd)[0] ?? settings.machine.cwd;
  const edit = (text: string): string => {
    const document = openDocument(file.endsWith('.json') ? 'json' : settings.client.format, text);
    const path = pathOf(document, rule, project);
    const names = listAt(document.value, ...path);
    if (rule.kind === 'states') document.set([...path, name.toLowerCase()], enabled ? undefined : { enabled });
    else if (!enabled && !names.includes(name)) document.insertItems(path, names.length, [name]);
    else if (enabled && names.includes(name)) document.removeItems(path, names.indexOf(name), 1);
    return document.text;
  };
  const byProject = rule.key.includes('<project>');
  const onlyIn = server.project === null && byProject ? project : null;
  return { file, client, edit, onlyIn, byProject } satisfies SettingEdit;
}

/** Undefined where the client keeps no such setting that we can write. */
export function listAsOff(settings: ClientSettings, server: ConfiguredServer): SettingEdit | undefined {
  const rule = settings.client.switches.find(({ writable }) => writable);
  const file = rule && settings.userFileFor(rule);
  return rule && file ? settingEdit(settings, server, rule, file, false) : undefined;
}

/** Takes the server out of the settings that `listAsOff` or the client itself wrote. `others` still switch it off. */
export function unlistAsOff(
  settings: ClientSettings,
  server: ConfiguredServer,
): { edits: SettingEdit[]; others: string[] } {
  const { name, scope, project } = server;
  const subject = { name, scope, ...launchView(server, { ...settings.machine.env, ...server.clientEnv }) };
  const holding = new Policies(settings)
    .concerning(project ?? settings.machine.cwd)
    .filter((found) => switchesOff(found, subject));
  const ours = holding.filter(
    ({ rule, file, value }) =>
      rule.writable && file === settings.userFileFor(rule) && (rule.kind === 'states' || listAt(value).includes(name)),
  );
  return {
    edits: ours.map((found) =>
      settingEdit(settings, { ...server, project: found.project ?? project }, found.rule, found.file, true),
    ),
    others: holding.filter((found) => !ours.includes(found)).map(({ reason }) => reason),
  };
}
