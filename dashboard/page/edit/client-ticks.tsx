import type { VNode } from 'preact';
import { useRead } from '../data/use-read.ts';
import { type Bound, Tick } from '../ui/fields.tsx';

/** Which of the installed clients are to get a new server. */
export function ClientTicks({ value: ticked, onChange }: Omit<Bound<string[]>, 'label'>): VNode {
  const present = useRead('clients', {}).data?.clients.filter(({ installed }) => installed);
  return (
    <fieldset class="field">
      <legend>Clients that get it</legend>
      <div class="spread">
        {present?.map(({ id, name }) => (
          <Tick
            key={id}
            label={name}
            value={ticked.includes(id)}
            onChange={(isOn) => onChange(isOn ? [...ticked, id] : ticked.filter((other) => other !== id))}
          />
        ))}
      </div>
      <small>
        {present?.length === 0
          ? 'No client was found on this machine, so it goes into your inventory alone.'
          : 'With no tick, it goes into your inventory alone.'}
      </small>
    </fieldset>
  );
}
