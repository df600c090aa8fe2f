import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { act } from './data/requests.ts';
import { GOOD } from './ui/badge.tsx';
import { Field, Form } from './ui/fields.tsx';
import { Note } from './ui/layout.tsx';

/** Asks for the secrets that imported servers lack. One that is left empty stays missing. */
export function MissingSecrets({ names }: { names: readonly string[] }): VNode {
  const [values, setValues] = useState<ReadonlyMap<string, string>>(new Map());
  const [saved, setSaved] = useState<readonly string[]>([]);
  const open = names.filter((name) => !saved.includes(name));
  const save = async (): Promise<void> => {
    for (const name of open) {
      const value = values.get(name)?.trim();
      if (value) await act('set-secret', { name, value }).then(() => setSaved((earlier) => [...earlier, name]));
    }
  };
  if (open.length === 0) return <Note look={GOOD}>Every secret has its value.</Note>;
  return (
    <Form submit="Save secrets" onSubmit={save}>
      <p>These secrets have no value on this machine yet.</p>
      {open.map((name) => (
        <Field
          key={name}
          label={name}
          secret
          value={values.get(name) ?? ''}
          onChange={(value) => setValues(new Map(values).set(name, value))}
        />
      ))}
    </Form>
  );
}
