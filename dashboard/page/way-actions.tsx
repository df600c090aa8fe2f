import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { type ActionWay, type ByWay, forWay } from '../../src/core/ways.ts';
import { openDialog } from './base/dialogs.tsx';
import { act } from './data/requests.ts';
import { serverLink } from './data/route.ts';
import { reviewEdit } from './edit/review-edit.tsx';
import { counted } from './format.ts';
import { restore } from './inventory/trash.tsx';
import { ProbeResult } from './parts/inspection.tsx';
import { showResult } from './result.tsx';
import { review } from './review.tsx';
import { Field, Form } from './ui/fields.tsx';
import { FileProblems } from './ui/layout.tsx';

const reviewed = (request: Parameters<typeof review>[0]): Promise<void> =>
  new Promise((resolve, reject) => review(request, resolve).catch(reject));

function SecretForm({ name, close }: { name: string; close(): void }): VNode {
  const [value, setValue] = useState('');
  const save = async (): Promise<void> => {
    const result = await act('set-secret', { name, value: value.trim() });
    close();
    await showResult(result, `Saved ${name}`);
  };
  return (
    <Form submit="Save" onSubmit={save}>
      <Field label="Value" secret required value={value} onChange={setValue} />
    </Form>
  );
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
  'set-secret': ({ name }) => openDialog(`Set ${name}`, (close) => <SecretForm name={name} close={close} />, 'narrow'),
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
