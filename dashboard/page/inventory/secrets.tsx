import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SecretUse } from '../../../src/operations/inventory/secrets.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act, insist } from '../data/requests.ts';
import { useRead } from '../data/use-read.ts';
import { Badge, WARN } from '../ui/badge.tsx';
import { VerbButton } from '../ui/button.tsx';
import { Field, Form } from '../ui/fields.tsx';
import { Empty, Loaded, Panel } from '../ui/layout.tsx';

function SecretForm({ name, close }: { name: string; close(): void }): VNode {
  const [value, setValue] = useState('');
  return (
    <Form submit="Save" onSubmit={() => act('set-secret', { name, value }).then(close)}>
      <Field label="Value" secret required hint="It is never shown again." value={value} onChange={setValue} />
    </Form>
  );
}

function Secret({ name, stored, usedBy }: SecretUse): VNode {
  const set = (): void => void openDialog(`Set ${name}`, (close) => <SecretForm name={name} close={close} />, 'narrow');
  const remove = async (): Promise<void> => {
    const text = 'No server in the inventory names it, though one in the trash or a service may. There is no undo.';
    await insist({ title: `Delete ${name}?`, text, yes: 'Delete' });
    await act('remove-secret', { name });
  };
  return (
    <li>
      <p class="grow">
        <code>{name}</code> <small>{usedBy.join(', ')}</small>
      </p>
      {!stored && <Badge look={WARN}>no value</Badge>}
      <VerbButton kind="ghost" verb="Set" of={name} onClick={set} />
      {usedBy.length === 0 && <VerbButton kind="ghost" verb="Delete" of={name} onClick={remove} />}
    </li>
  );
}

export function Secrets(): VNode {
  return (
    <Panel title="Secrets">
      <Loaded reading={useRead('secrets', {})}>
        {({ secrets }) =>
          secrets.length === 0 ? (
            <Empty>Tokens in a server that you add are kept apart, and listed here.</Empty>
          ) : (
            <ul class="rows">
              {secrets.map((secret) => (
                <Secret key={secret.name} {...secret} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}
