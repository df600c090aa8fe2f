import type { ComponentChildren, VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { useWork } from '../data/use-work.ts';
import { BAD } from './badge.tsx';
import { Spinner } from './button.tsx';
import { Note } from './layout.tsx';

export interface Bound<T> {
  label: string;
  value: T;
  onChange(value: T): void;
}

interface FieldProps extends Bound<string> {
  hint?: string;
  placeholder?: string;
  /** Makes it a text area of this height. */
  rows?: number;
  required?: boolean;
  secret?: boolean;
}

export function Field({ label, value, onChange, hint, rows, secret, ...rest }: FieldProps): VNode {
  const id = useId();
  const onInput = ({ currentTarget }: { currentTarget: { value: string } }): void => onChange(currentTarget.value);
  const hintId = hint && `${id}-hint`;
  const shared = { ...rest, id, value, onInput, spellcheck: false, autocomplete: 'off', 'aria-describedby': hintId };
  const input = secret ? <input {...shared} type="password" /> : <input {...shared} />;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {rows ? <textarea {...shared} rows={rows} /> : input}
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

export function Tick({ label, value, onChange }: Bound<boolean>): VNode {
  return (
    <label class="tick">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

/** The `/` key leads to the page's first one. */
export function Search({ label, value, onChange }: Bound<string>): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      aria-keyshortcuts="/"
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

export function Choice<T>({ label, value, onChange, options }: Bound<T> & { options: [T, string][] }): VNode {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

interface FormProps {
  submit: string;
  onSubmit(): unknown;
  children: ComponentChildren;
}

/** A failure is shown in place, and what was typed stays. */
export function Form({ submit, onSubmit, children }: FormProps): VNode {
  const [failure, setFailure] = useState<string>();
  const { isBusy, start } = useWork(setFailure);
  const send = (event: Event): void => {
    event.preventDefault();
    setFailure(undefined);
    void start(onSubmit);
  };
  return (
    <form class="stack" onSubmit={send}>
      {children}
      <div class="dialog-foot">
        <div role="alert">{failure && <Note look={BAD}>{failure}</Note>}</div>
        <button type="submit" class="button primary" aria-disabled={isBusy}>
          {isBusy && <Spinner />}
          {submit}
        </button>
      </div>
    </form>
  );
}
