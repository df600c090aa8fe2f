import type { VNode } from 'preact';
import type { Status } from '../../../src/operations/supervision/status.ts';
import { useRead } from '../data/use-read.ts';
import { bytes } from '../format.ts';
import { type Bound, Choice, Field, Tick } from '../ui/fields.tsx';
import type { Binder, OptionsDraft } from './draft.ts';
import { SHARING_NAMES, sharingMeans } from './sharing.ts';

function ExplainedTick({ hint, ...bound }: Bound<boolean> & { hint: string }): VNode {
  return (
    <div class="explained-tick">
      <Tick {...bound} />
      <small>{hint}</small>
    </div>
  );
}

function whatSharingSaves({ servers, savings }: Status, name: string): string {
  const saving = savings.find((one) => one.name === name && one.by === 'share');
  if (saving)
    return `It runs as ${saving.processes} processes now, so sharing would free up to ${bytes(saving.memoryBytes)}.`;
  const rows = servers.filter((row) => row.name === name && row.memoryBytes !== null);
  const { memoryBytes, sharedBy } = rows.find((row) => (row.sharedBy ?? 1) > 1) ?? rows[0] ?? {};
  if (!memoryBytes) return 'Sharing saves the memory of one process for each further window.';
  return sharedBy && sharedBy > 1
    ? `${sharedBy} windows share one process now, which saves about ${bytes(memoryBytes * (sharedBy - 1))}.`
    : `Sharing saves about ${bytes(memoryBytes)} for each further window.`;
}

function SharingField({ name, bound }: { name: string; bound: Binder<OptionsDraft> }): VNode {
  const status = useRead('status', {}).data;
  return (
    <fieldset class="field">
      <legend>Sharing</legend>
      <Choice label="Who shares one process" options={SHARING_NAMES} {...bound('share')} />
      <small>
        {sharingMeans(bound('share').value)} {status && whatSharingSaves(status, name)}
      </small>
    </fieldset>
  );
}

interface OptionFieldsProps {
  name: string;
  bound: Binder<OptionsDraft>;
  /** It has a process here, which can be shared, stopped and restarted. */
  isLocal: boolean;
  isInventory: boolean;
}

export function OptionFields({ name, bound, isLocal, isInventory }: OptionFieldsProps): VNode {
  return (
    <>
      {isLocal && <SharingField name={name} bound={bound} />}
      <Field
        label="Idle stop, in minutes"
        placeholder="The default"
        hint="After this long without a call it is stopped, and loses its state. The next call starts it. 0 is never."
        {...bound('idleMinutes')}
      />
      <Field
        label="Only in these projects"
        rows={2}
        placeholder="Every project"
        hint="Give one folder a line, as a full path or from ~/. Everywhere else it offers nothing."
        {...bound('projects')}
      />
      <ExplainedTick
        label="Trace its calls"
        hint="The log then also stores the arguments and results of calls, with known secrets masked."
        {...bound('trace')}
      />
      {isLocal && (
        <ExplainedTick
          label="Watch its source"
          hint="It restarts when its code changes. This is for a server that you are writing."
          {...bound('watch')}
        />
      )}
      {isLocal && bound('watch').value && (
        <Field
          label="Files and folders to watch"
          rows={2}
          placeholder="The project of its script"
          {...bound('watched')}
        />
      )}
      {isInventory && (
        <ExplainedTick
          label="Supervised by a relay"
          hint="Without a relay nothing restarts it, and the options above do not hold."
          {...bound('supervise')}
        />
      )}
      <Field label="What it is for" {...bound('why')} />
      <Field label="Notes" rows={2} {...bound('notes')} />
    </>
  );
}
