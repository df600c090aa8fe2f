import type { VNode } from 'preact';
import { Icon } from '../base/icon.tsx';
import { Store, useStore } from '../base/store.ts';
import { BAD, GOOD, type Look } from './badge.tsx';

const SHOWN_MS = 6000;
const MAX_SHOWN = 3;

interface Toast {
  id: string;
  text: string;
  look: Look;
}

const toasts = new Store<Toast[]>([]);

const dismiss = (id: string): void => toasts.set(toasts.value.filter((toast) => toast.id !== id));

function add(text: string, look: Look): string {
  const id = crypto.randomUUID();
  toasts.set([...toasts.value, { id, text, look }].slice(-MAX_SHOWN));
  return id;
}

export function announce(text: string): void {
  setTimeout(dismiss, SHOWN_MS, add(text, GOOD));
}

/** Stays until it is dismissed. */
export function complain(text: string): void {
  add(text, BAD);
}

export function Toasts(): VNode {
  return (
    <div class="toasts" role="status">
      {useStore(toasts).map(({ id, text, look }) => (
        <div key={id} class={`toast ${look.tone}`}>
          <Icon name={look.icon} />
          <p>{text}</p>
          <button type="button" class="button ghost" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <Icon name="close" />
          </button>
        </div>
      ))}
    </div>
  );
}
