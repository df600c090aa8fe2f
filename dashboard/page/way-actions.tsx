import type { VNode } from 'preact';
import { type ActionWay, type ByWay, forWay } from '../../src/core/ways.ts';
import { openDialog } from './base/dialogs.tsx';
import { act, type OutputOf, type Reads, unlockedRequest } from './data/requests.ts';
import { queryString, serverLink } from './data/route.ts';
import { reviewEdit } from './edit/review-edit.tsx';
import { counted } from './format.ts';
import { EntryKeyForm, SecretForm } from './inventory/secrets.tsx';
import { restore } from './inventory/trash.tsx';
import { ProbeResult } from './parts/inspection.tsx';
import { showResult } from './result.tsx';
import { review } from './review.tsx';
import { FileProblems } from './ui/layout.tsx';
import { offerSwitch } from './updates/switch-dialog.tsx';

const reviewed = (request: Parameters<typeof review>[0]): Promise<void> =>
  new Promise((resolve, reject) => review(request, resolve).catch(reject));

async function setSecret(name: string): Promise<void> {
  const { secrets } = await unlockedRequest<OutputOf<Reads['secrets']>>('/api/secrets');
  const secret = secrets.find((one) => one.name === name) ?? { name, stored: false };
  await openDialog(`Set ${name}`, (close) => <SecretForm secret={secret} close={close} />, 'narrow');
}

async function askClient(client: string): Promise<void> {
  const { servers, problems } = await act('ask-client', { client });
  const names = servers.map(({ name }) => name).join(', ');
  const content = (): VNode =>
    problems.length > 0 && servers.length === 0 ? (
      <FileProblems problems={problems} />
    ) : (
      <p>{`It has ${counted(servers.length, 'server')}${names && `: ${names}`}.`}</p>
    );
  await openDialog(`The servers of ${client}`, content, 'narrow');
}

const only = (client: string | undefined): string[] | undefined => (client ? [client] : undefined);

/** Each resolves once the user is done with it. */
const ACTIONS: ByWay<Promise<unknown>, ActionWay> = {
  adopt: ({ name, client }) => reviewed({ action: 'adopt', names: [name], clients: only(client) }),
  'adopt-privately': () => reviewed({ action: 'adopt', privately: true }),
  remove: ({ name, client }) => reviewed({ action: 'remove', names: [name], clients: only(client) }),
  'skip-undo': () => reviewed({ action: 'undo', skip: true }),
  restore: ({ name }) => restore(name),
  enable: ({ name, client, project }) => reviewEdit({ name, client, project, entry: { enabled: true } }),
  'show-tool': ({ name, client, tool }) => reviewEdit({ name, client, show: [tool] }),
  'set-secret': ({ name }) => setSecret(name),
  'replace-key': ({ variable, name, client, project }) => {
    const use = { key: variable, server: { name, client, project: project ?? undefined } };
    return openDialog(`Set ${variable} of ${name}`, (close) => <EntryKeyForm use={use} close={close} />, 'narrow');
  },
  'pin-version': ({ name, version }) =>
    new Promise<void>((closed, failed) => offerSwitch({ name, to: version }, closed).catch(failed)),
  'find-package': async ({ url }) =>
    location.assign(`#/inspect${queryString({ find: new URL(url).pathname.split('/')[2]?.replace(/\.git$/, '') })}`),
  'add-to-project': async ({ name, project }) =>
    showResult(await act('set-project', { project, add: [name] }), `Added ${name} to ${project}`),
  'ask-client': ({ client }) => askClient(client),
  probe: async ({ name }) => {
    const report = await act('probe', { name });
    await openDialog(`Probe of ${name}`, () => <ProbeResult report={report} />);
  },
  edit: async ({ name }) => location.assign(serverLink({ name })),
  update: async () => location.assign('#/updates'),
};

export const takeWay = (way: ActionWay): Promise<unknown> => forWay(ACTIONS, way);
