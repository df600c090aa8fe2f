import type { VNode } from 'preact';
import { act, insist } from '../data/requests.ts';
import { useRead } from '../data/use-read.ts';
import { ago } from '../format.ts';
import { showResult } from '../result.tsx';
import { VerbButton } from '../ui/button.tsx';
import { Empty, Loaded, Panel } from '../ui/layout.tsx';

export async function restore(name: string): Promise<void> {
  const result = await act('restore', { name });
  // The row goes with its button, so the dialog is not waited for.
  void showResult(result, `Restored ${result.name}`);
}

async function purge(name: string): Promise<void> {
  const text =
    'Every removed entry of this name is deleted, with the secrets that nothing else uses. There is no undo.';
  await insist({ title: `Delete ${name} for good?`, text, yes: 'Delete' });
  await act('purge', { name });
}

export function Trash(): VNode {
  return (
    <Panel title="Trash">
      <Loaded reading={useRead('trash', {})}>
        {({ servers }) => {
          // Restoring brings back the latest entry of a name, so only that one is offered.
          const latest = servers.filter((item) => item === servers.find(({ name }) => name === item.name));
          if (latest.length === 0) return <Empty>Removed servers wait here until you delete them.</Empty>;
          return (
            <ul class="rows">
              {latest.map(({ name, removedAt }) => (
                <li key={name}>
                  <p class="grow">
                    <strong>{name}</strong> <small>removed {ago(removedAt)}</small>
                  </p>
                  <VerbButton kind="ghost" verb="Restore" of={name} onClick={() => restore(name)} />
                  <VerbButton kind="ghost" verb="Delete" of={name} onClick={() => purge(name)} />
                </li>
              ))}
            </ul>
          );
        }}
      </Loaded>
    </Panel>
  );
}
