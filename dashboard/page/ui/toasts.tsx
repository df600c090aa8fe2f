import type { VNode } from 'preact';
import { Icon } from '../base/icon.tsx';
import { Store, useStore } from '../base/store.ts';

const SHOWN_MS = 6000;
const MAX_SHOWN = 3;

interface Toast {
  id: string;
  text: string;
  isFailure: boolean;
}

const toasts = new Store<Toast[]>([]);

const dismiss = (id: string): void => toasts.set(toasts.value.filter((toast) => toast.id !== id));

function add(text: string, isFailure: boolean): string {
  const id = crypto.randomUUID();
  toasts.set([...toasts.value, { id, text, isFailure }].slice(-MAX_SHOWN));
  return id;
}

export function announce(text: string): void {
  setTimeout(dismiss, SHOWN_MS, add(text, false));
}

/** Stays until it is dismissed. */
export function complain(text: string): void {
  add(text, true);
}

export function Toasts(): VNode {
  return (
    <div class="toasts" role="status">
      {useStore(toasts).map(({ id, text, isFailure }) => (
        <div key={id} class={`toast ${isFailure ? 'bad' : 'good'}`}>
          <Icon name={isFailure ? 'cross' : 'check'} />
          <p>{text}</p>
          <button type="button" class="button ghost" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <Icon name="close" />
          </button>
        </div>
      ))}
    </div>
  );
}
