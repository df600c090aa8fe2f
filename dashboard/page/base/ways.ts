import { createContext } from 'preact';
import { type ActionWay, type ByWay, forWay, type RetryWay, type Way } from '../../../src/core/ways.ts';
import { folderName } from '../format.ts';

/** What a way adds to the request that is then made again. */
export interface RetryFields {
  names?: string[];
  client?: string;
  project?: string;
  as?: string;
  existing?: 'update';
  all?: true;
  allWindows?: true;
  synced?: 'all';
  withSecrets?: { name: string; client: string }[];
  overwrite?: { name: string; client: string }[];
  renamed?: { name: string; as: string }[];
  prefer?: { name: string; choice: string }[];
}

const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

const LABELS: ByWay<string> = {
  overwrite: ({ name, client, isForeign }) => `${isForeign ? 'Replace' : 'Overwrite'} ${name} in ${client}`,
  include: ({ verb, name }) => `${capital(verb)} ${name} anyway`,
  project: ({ project }) => `Change the file of ${folderName(project)}`,
  prefer: ({ name, choice }) => `Take ${name} from ${choice}`,
  copy: ({ client, project }) => `Only in ${client}${project ? ` (${folderName(project)})` : ''}`,
  'of-project': ({ project }) => `The one in ${project}`,
  'restore-as': () => 'Restore under this name',
  'update-existing': () => 'Change that server',
  name: () => 'Use this name',
  rename: ({ as }) => `Import it as ${as}`,
  'all-copies': () => 'Give all the same',
  'all-windows': () => 'Restart it in every window',
  'include-synced': () => 'Include synced files',
  'with-secrets': ({ name, client }) => `Copy the secrets of ${name} into ${client}`,
  adopt: ({ name, client }) => `Adopt ${name}${client ? ` in ${client}` : ''}…`,
  'adopt-privately': () => 'Adopt privately, and leave the file…',
  remove: ({ name, client }) => `Remove ${name}${client ? ` from ${client}` : ''}…`,
  probe: ({ name }) => `Probe ${name}`,
  restore: ({ name }) => `Restore ${name}`,
  edit: ({ name }) => `Open ${name}`,
  update: () => 'Go to Updates',
  enable: ({ name, project }) => `Switch ${name} on${project ? ` in ${folderName(project)}` : ''}…`,
  'show-tool': ({ tool }) => `Show ${tool}…`,
  'add-to-project': ({ name, project }) => `Add ${name} to ${folderName(project)}`,
  'set-secret': ({ name }) => `Set ${name}…`,
  'replace-key': ({ variable, name, client }) => `Set ${variable} of ${name} in ${client}…`,
  'pin-version': ({ version }) => `Pin ${version}…`,
  'find-package': () => 'Search for its package',
  'ask-client': ({ client }) => `Ask ${client}…`,
  'skip-undo': () => 'Give up that undo…',
};

export const labelOf = (way: Way): string => forWay(LABELS, way);

/** `typed` is what the user put in the field of a way that has one. */
const fieldsByWay = (typed = ''): ByWay<RetryFields, RetryWay> => ({
  overwrite: ({ name, client }) => ({ overwrite: [{ name, client }] }),
  include: ({ name }) => ({ names: [name] }),
  project: ({ project }) => ({ project }),
  prefer: ({ name, choice }) => ({ prefer: [{ name, choice }] }),
  copy: ({ client, project }) => ({ client, project: project ?? undefined }),
  'of-project': ({ project }) => ({ project }),
  'restore-as': () => ({ as: typed }),
  name: () => ({ names: [typed] }),
  rename: ({ name, as }) => ({ renamed: [{ name, as }] }),
  'update-existing': () => ({ existing: 'update' }),
  'all-copies': () => ({ all: true }),
  'all-windows': () => ({ allWindows: true }),
  'include-synced': () => ({ synced: 'all' }),
  'with-secrets': ({ name, client }) => ({ withSecrets: [{ name, client }] }),
});

export const isRetry = (way: Way): way is RetryWay => Object.hasOwn(fieldsByWay(), way.kind);

export const fieldsOf = (way: RetryWay, typed?: string): RetryFields => forWay(fieldsByWay(typed), way);

/** Takes a way that is an action of its own. The app provides it, since those actions show notices themselves. */
export const TakeWay = createContext<(way: ActionWay) => Promise<unknown>>(() =>
  Promise.reject(new Error('This page takes no actions.')),
);
