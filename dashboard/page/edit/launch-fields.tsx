import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Transport } from '../../../src/core/servers.ts';
import { Button } from '../ui/button.tsx';
import { type Bound, Choice, Field } from '../ui/fields.tsx';
import type { Argument, Binder, LaunchDraft, Pair } from './draft.ts';

const TRANSPORTS: [Transport, string][] = [
  ['stdio', 'Command'],
  ['http', 'HTTP'],
  ['sse', 'SSE'],
];

const ANY_VALUE = 'A value, ${env:X} or ${secret:X}';

/** Puts the focus in the last row of a list that has just grown. */
function useGrowingList(length: number): { current: HTMLFieldSetElement | null } {
  const list = useRef<HTMLFieldSetElement>(null);
  const before = useRef(length);
  useLayoutEffect(() => {
    if (length > before.current) list.current?.querySelector<HTMLElement>('div:last-of-type > :first-child')?.focus();
    before.current = length;
  }, [length]);
  return list;
}

/** Above the ids of the stored arguments, and never used twice. */
let nextId = 1e6;

/** A field for each, since an argument may be empty, or hold spaces and line breaks. */
function Arguments({ value: args, onChange }: Omit<Bound<Argument[]>, 'label'>): VNode {
  return (
    <fieldset class="pairs" ref={useGrowingList(args.length)}>
      <legend>Arguments</legend>
      {args.map(({ id, text }, index) => (
        <div key={id} class="argument">
          <textarea
            aria-label={`Argument ${index + 1}`}
            rows={text.split('\n').length}
            placeholder="An empty argument"
            autocomplete="off"
            spellcheck={false}
            value={text}
            onInput={(event) => onChange(args.with(index, { id, text: event.currentTarget.value }))}
            onKeyDown={(event) => {
              if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
              event.preventDefault();
              event.currentTarget.form?.requestSubmit();
            }}
          />
          <Button
            kind="ghost"
            icon="close"
            label={`Remove argument ${index + 1}`}
            onClick={() => onChange(args.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon="plus" onClick={() => onChange([...args, { id: nextId++, text: '' }])}>
        Add argument
      </Button>
    </fieldset>
  );
}

export function Pairs({
  label,
  value: pairs,
  onChange,
  example = ANY_VALUE,
}: Bound<Pair[]> & { example?: string }): VNode {
  return (
    <fieldset class="pairs" ref={useGrowingList(pairs.length)}>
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
              placeholder={pair.isStored ? 'Kept as it is stored' : example}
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

/** What a server starts. Only the inventory's servers can refer to a stored secret. */
export function LaunchFields({ bound, isInventory }: { bound: Binder<LaunchDraft>; isInventory: boolean }): VNode {
  const example = isInventory ? ANY_VALUE : 'A value, or ${env:X}';
  return (
    <>
      <Choice label="Transport" options={TRANSPORTS} {...bound('transport')} />
      {bound('transport').value === 'stdio' ? (
        <>
          <Field
            label="Command"
            placeholder="npx"
            hint="If you paste a whole line, it becomes the program and its new arguments."
            required
            {...bound('command')}
          />
          <Arguments {...bound('args')} />
          <Pairs label="Variable" example={example} {...bound('env')} />
          <Field label="Working folder" placeholder="The client's own" {...bound('cwd')} />
        </>
      ) : (
        <>
          <Field label="URL" placeholder="https://" required {...bound('url')} />
          <Pairs label="Header" example={example} {...bound('headers')} />
        </>
      )}
    </>
  );
}
