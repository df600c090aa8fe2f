import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SecretResult, SecretUse } from '../../../src/operations/inventory/secrets.ts';
import type { EntryKeyUse } from '../../../src/operations/inventory/server-key.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act, insist } from '../data/requests.ts';
import { useRead } from '../data/use-read.ts';
import { Notices } from '../notices.tsx';
import { CopyEffects, shortfallOf } from '../outcome.tsx';
import { Badge, GOOD, INFO, WARN } from '../ui/badge.tsx';
import { Button, VerbButton } from '../ui/button.tsx';
import { Field, Form, Tick } from '../ui/fields.tsx';
import { Empty, Loaded, Note, Panel } from '../ui/layout.tsx';

const REPLACING = 'No undo brings back the old value. Servers that use it restart once they hold no call.';

function Outcome({ result, close }: { result: SecretResult; close(): void }): VNode {
  const { name, server, replaced, keychain, files, notices, copies } = result;
  return (
    <>
      <div role="status" class="stack tight">
        <Note
          look={shortfallOf(result)?.look ?? (result.ok ? GOOD : WARN)}
        >{`${replaced ? 'Replaced' : server ? 'Did not change' : 'Stored'} ${name}${keychain ? ' in the keychain' : ''}.`}</Note>
        {files.map(({ file }) => (
          <Note key={file} look={INFO}>{`${file} has the new value.`}</Note>
        ))}
        <Notices notices={notices} />
        <CopyEffects copies={copies} />
      </div>
      <div class="dialog-foot">
        <Button onClick={close}>Done</Button>
      </div>
    </>
  );
}

export function SecretForm({
  secret,
  close,
}: {
  secret: Pick<SecretUse, 'name' | 'stored' | 'keychain'>;
  close(): void;
}): VNode {
  const [value, setValue] = useState('');
  const [keychain, setKeychain] = useState(secret.keychain === true);
  const [result, setResult] = useState<SecretResult>();
  const save = async (): Promise<void> => {
    const done = await act('set-secret', { name: secret.name, value, keychain });
    if (done.files.length + done.notices.length + done.copies.length === 0) close();
    else setResult(done);
  };
  if (result) return <Outcome result={result} close={close} />;
  const hint = secret.stored ? REPLACING : 'It is never shown again.';
  return (
    <Form submit="Save" onSubmit={save}>
      <Field label="Value" secret required hint={hint} value={value} onChange={setValue} />
      <Tick label="Keep it in the system's keychain" value={keychain} onChange={setKeychain} />
    </Form>
  );
}

export function EntryKeyForm({
  use: { key, server },
  close,
}: {
  use: Pick<EntryKeyUse, 'key' | 'server'>;
  close(): void;
}): VNode {
  const [value, setValue] = useState('');
  const [result, setResult] = useState<SecretResult>();
  if (result) return <Outcome result={result} close={close} />;
  return (
    <Form submit="Save" onSubmit={async () => setResult(await act('replace-key', { ...server, key, value }))}>
      <Field label="Value" secret required hint={REPLACING} value={value} onChange={setValue} />
    </Form>
  );
}

function EntryKey({ use }: { use: EntryKeyUse }): VNode {
  const { key, server, clients } = use;
  const title = `${key} of ${server.name}`;
  const set = (): void =>
    void openDialog(`Set ${title}`, (close) => <EntryKeyForm use={use} close={close} />, 'narrow');
  return (
    <li>
      <p class="grow">
        <code>{key}</code>{' '}
        <small>{`${server.name} in ${clients.join(', ')}${server.project ? `, for ${server.project}` : ''}`}</small>
      </p>
      <VerbButton kind="ghost" verb="Set" of={title} onClick={set} />
    </li>
  );
}

function Secret(secret: SecretUse): VNode {
  const { name, stored, keychain, usedBy, services = [] } = secret;
  const users = [...usedBy, ...services];
  const set = (): void =>
    void openDialog(`Set ${name}`, (close) => <SecretForm secret={secret} close={close} />, 'narrow');
  const remove = async (): Promise<void> => {
    const text = 'No server in the inventory names it, though one in the trash may. There is no undo.';
    await insist({ title: `Delete ${name}?`, text, yes: 'Delete' });
    await act('remove-secret', { name });
  };
  return (
    <li>
      <p class="grow">
        <code>{name}</code> <small>{users.join(', ')}</small>
      </p>
      {!stored && <Badge look={WARN}>no value</Badge>}
      {keychain && <Badge look={INFO}>keychain</Badge>}
      <VerbButton kind="ghost" verb="Set" of={name} onClick={set} />
      {users.length === 0 && <VerbButton kind="ghost" verb="Delete" of={name} onClick={remove} />}
    </li>
  );
}

export function Secrets(): VNode {
  return (
    <Panel title="Secrets">
      <Loaded reading={useRead('secrets', {})}>
        {({ secrets, inEntries = [] }) =>
          secrets.length + inEntries.length === 0 ? (
            <Empty>Tokens in a server that you add are kept apart, and listed here.</Empty>
          ) : (
            <ul class="rows">
              {secrets.map((secret) => (
                <Secret key={secret.name} {...secret} />
              ))}
              {inEntries.map((use) => (
                <EntryKey key={JSON.stringify(use)} use={use} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}
