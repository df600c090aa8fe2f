import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act } from '../data/requests.ts';
import { goTo } from '../data/route.ts';
import { ClientTicks } from '../edit/client-ticks.tsx';
import { binderOf, launchChanges, launchDraftOf, optionChanges, optionsDraftOf } from '../edit/draft.ts';
import { LaunchFields } from '../edit/launch-fields.tsx';
import { OptionFields } from '../edit/option-fields.tsx';
import { review } from '../review.tsx';
import { Field, Form } from '../ui/fields.tsx';
import { announce, complain } from '../ui/toasts.tsx';

function ServerForm({ onSaved }: { onSaved(name: string, clients: string[]): void }): VNode {
  const [name, setName] = useState('');
  const [launch, setLaunch] = useState(launchDraftOf());
  const [options, setOptions] = useState(optionsDraftOf());
  const [clients, setClients] = useState<string[]>([]);
  const save = async (): Promise<void> => {
    const entry = { ...launchChanges(launchDraftOf(), launch), ...optionChanges({}, options), clients };
    const saved = await act('save', { name: name.trim(), entry, existing: 'refuse' });
    const { movedSecrets, missingSecrets } = saved;
    const moved = movedSecrets.length > 0 ? ` Kept as secrets: ${movedSecrets.join(', ')}.` : '';
    const missing = missingSecrets.length > 0 ? ` Still without a value: ${missingSecrets.join(', ')}.` : '';
    announce(`Saved ${saved.name} in the inventory. It has not been started yet.${moved}${missing}`);
    onSaved(saved.name, clients);
  };
  return (
    <Form submit="Save" onSubmit={save}>
      <Field label="Name" value={name} onChange={setName} required />
      <LaunchFields bound={binderOf(launch, setLaunch)} isInventory />
      <ClientTicks value={clients} onChange={setClients} />
      <details>
        <summary>Options</summary>
        <div class="stack">
          <OptionFields
            name={name}
            bound={binderOf(options, setOptions)}
            isLocal={launch.transport === 'stdio'}
            isInventory
          />
        </div>
      </details>
    </Form>
  );
}

/** Adds a server to the inventory, and then shows what it takes to give it to the ticked clients. */
export async function openServerForm(): Promise<void> {
  let saved: { names: string[]; clients: string[] } | undefined;
  await openDialog(
    'Add a server',
    (close) => (
      <ServerForm
        onSaved={(name, clients) => {
          saved = { names: [name], clients };
          close();
        }}
      />
    ),
    'narrow',
  );
  if (!saved) return;
  await goTo('inventory');
  if (saved.clients.length > 0)
    await review({ action: 'apply', ...saved }).catch((error) => complain(messageOf(error)));
}
