import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Transport } from '../../../src/core/servers.ts';
import type { OwnServerRow } from '../../../src/operations/inventory/inventory.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act } from '../data/requests.ts';
import { Button } from '../ui/button.tsx';
import { type Bound, Choice, Field, Form, Tick } from '../ui/fields.tsx';
import { announce } from '../ui/toasts.tsx';
import { changesOf, draftOf, type EntryDraft, type Pair } from './draft.ts';

const TRANSPORTS: [Transport, string][] = [
  ['stdio', 'Command'],
  ['http', 'HTTP'],
  ['sse', 'SSE'],
];

export function Pairs({ label, value: pairs, onChange }: Bound<Pair[]>): VNode {
  return (
    <fieldset class="pairs">
      <legend>{label}s</legend>
      {pairs.map((pair, index) => {
        const edit = (change: Partial<Pair>): void => onChange(pairs.with(index, { ...pair, ...change }));
        return (
          <div key={index} class="pair">
            <input
              aria-label={`${label} name`}
              placeholder="Name"
              value={pair.name}
              readOnly={pair.isStored}
              onInput={(event) => edit({ name: event.currentTarget.value })}
            />
            <input
              aria-label={`Value of ${pair.name}`}
              placeholder={pair.isStored ? 'Kept as it is stored' : 'A value, ${env:X} or ${secret:X}'}
              autocomplete="off"
              spellcheck={false}
              value={pair.value}
              onInput={(event) => edit({ value: event.currentTarget.value })}
            />
            <Button
              kind="ghost"
              icon="close"
              label={`Remove ${pair.name}`}
              onClick={() => onChange(pairs.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <Button icon="plus" onClick={() => onChange([...pairs, { name: '', value: '', isStored: false }])}>
        Add {label.toLowerCase()}
      </Button>
    </fieldset>
  );
}

function ServerForm({ server, close }: { server: OwnServerRow | undefined; close(): void }): VNode {
  const [name, setName] = useState(server?.name ?? '');
  const [draft, setDraft] = useState(draftOf(server));
  const bound = <Key extends keyof EntryDraft>(key: Key): Omit<Bound<EntryDraft[Key]>, 'label'> => ({
    value: draft[key],
    onChange: (value) => setDraft((latest) => ({ ...latest, [key]: value })),
  });
  const save = async (): Promise<void> => {
    const entry = changesOf(draftOf(server), draft);
    const { movedSecrets, missingSecrets } = await act('save', { name, entry, existing: server ? 'update' : 'refuse' });
    const moved = movedSecrets.length > 0 ? ` Kept as secrets: ${movedSecrets.join(', ')}.` : '';
    const missing = missingSecrets.length > 0 ? ` Still without a value: ${missingSecrets.join(', ')}.` : '';
    announce(`Saved ${name} in the inventory.${moved}${missing}`);
    close();
    location.hash = '#/inventory';
  };
  return (
    <Form submit="Save" onSubmit={save}>
      {!server && <Field label="Name" value={name} onChange={setName} required />}
      <Choice label="Transport" options={TRANSPORTS} {...bound('transport')} />
      {draft.transport === 'stdio' ? (
        <>
          <Field label="Command" placeholder="npx" required {...bound('command')} />
          <Field label="Arguments" rows={3} hint="One per line, without quotes." {...bound('args')} />
          <Field label="Working folder" placeholder="The client's own" {...bound('cwd')} />
          <Pairs label="Variable" {...bound('env')} />
        </>
      ) : (
        <>
          <Field label="URL" placeholder="https://" required {...bound('url')} />
          <Pairs label="Header" {...bound('headers')} />
        </>
      )}
      <Field label="What it is for" {...bound('why')} />
      <Field label="Notes" rows={2} {...bound('notes')} />
      <div class="spread">
        <Tick label="Enabled" {...bound('enabled')} />
        <Tick label="Supervised by a relay" {...bound('supervise')} />
      </div>
    </Form>
  );
}

export function openServerForm(server?: OwnServerRow): Promise<void> {
  const title = server ? `Edit ${server.name}` : 'Add a server';
  return openDialog(title, (close) => <ServerForm server={server} close={close} />, 'narrow');
}
