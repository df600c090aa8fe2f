import { createPortal, type VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { messageSlots } from '../base/dialogs.tsx';
import { Icon } from '../base/icon.tsx';
import { Store, useStore } from '../base/store.ts';
import { isOnline } from '../data/requests.ts';
import { route } from '../data/route.ts';
import { BAD, GOOD, INFO, type Look } from './badge.tsx';

const SHOWN_MS = { success: 6000, failure: 20_000 };
const MAX_SHOWN = 3;

interface Toast {
  text: string;
  look: Look;
}

const toasts = new Store<Toast[]>([]);

function dismiss(isOver: (toast: Toast) => boolean): void {
  if (toasts.value.some(isOver)) toasts.set(toasts.value.filter((toast) => !isOver(toast)));
}

/** Takes the toast back, for when what it says has stopped being true. */
export type Retract = () => void;

function add(toast: Toast, shownMs: number): Retract {
  toasts.set([...toasts.value.filter(({ text }) => text !== toast.text), toast].slice(-MAX_SHOWN));
  const retract = (): void => dismiss((other) => other === toast);
  const expire = (): unknown =>
    document.querySelector('.toasts:hover, .toasts:focus-within') ? setTimeout(expire, 1000) : retract();
  setTimeout(expire, shownMs);
  return retract;
}

export const announce = (text: string): Retract => add({ text, look: GOOD }, SHOWN_MS.success);

/** For what was done, where it is too early to call it a success. */
export const inform = (text: string): Retract => add({ text, look: INFO }, SHOWN_MS.failure);

/** For why a click failed. A fault that lasts belongs in the page, which reads it again. */
export const complain = (text: string): Retract => add({ text, look: BAD }, SHOWN_MS.failure);

/** A failure is about the last click, so it ends with the next one, another page, or the manager's return. */
export const clearFailures = (): void => dismiss(({ look }) => look === BAD);
route.subscribe(clearFailures);
isOnline.subscribe(() => isOnline.value && clearFailures());

function onKey({ key }: KeyboardEvent): void {
  if (key === 'Escape') dismiss(() => true);
}

export function Toasts(): VNode {
  const shown = useStore(toasts);
  // All that is behind an open dialog is dimmed and cannot be reached.
  const slot = useStore(messageSlots).at(-1);
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => addEventListener('keydown', onKey), []);
  useLayoutEffect(() => {
    const height = slot ? 0 : (element.current?.offsetHeight ?? 0);
    document.documentElement.style.setProperty('--toasts', `${height}px`);
    const focused = document.activeElement?.closest('a, button, input');
    if (height > 0) focused?.scrollIntoView({ block: 'nearest' });
  }, [shown, slot]);
  const list = (
    <div ref={element} class="toasts" role="status">
      {shown.map((toast) => (
        <div key={toast.text} class={`toast ${toast.look.tone}`}>
          <Icon name={toast.look.icon} />
          <p>{toast.text}</p>
          <button
            type="button"
            class="button ghost"
            aria-label="Dismiss"
            onClick={() => dismiss((other) => other === toast)}
          >
            <Icon name="close" />
          </button>
        </div>
      ))}
    </div>
  );
  return slot ? createPortal(list, slot) : list;
}
