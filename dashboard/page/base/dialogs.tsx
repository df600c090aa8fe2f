import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { Icon } from './icon.tsx';
import { Store, useStore } from './store.ts';

interface Opened {
  id: string;
  title: string;
  size: 'narrow' | 'wide';
  content(close: () => void): ComponentChildren;
  onClosed(): void;
}

const opened = new Store<Opened[]>([]);
/** False on a locked page, where a late answer's dialog would wait for the next unlock. */
let canShow = false;
/** Where each open dialog shows toasts, the uppermost last. */
export const messageSlots = new Store<HTMLElement[]>([]);

// A dialog is about the page that opened it.
addEventListener('hashchange', () => {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
});

/** Opens a dialog above any others. It outlives the row that opened it, and resolves once it is closed. */
export function openDialog(title: string, content: Opened['content'], size: Opened['size'] = 'wide'): Promise<void> {
  if (!canShow) return Promise.resolve();
  return new Promise((resolve) => {
    const id = crypto.randomUUID();
    const onClosed = (): void => {
      opened.set(opened.value.filter((dialog) => dialog.id !== id));
      resolve();
    };
    opened.set([...opened.value, { id, title, size, content, onClosed }]);
  });
}

function Dialog({ title, size, content, onClosed }: Opened): VNode {
  const element = useRef<HTMLDialogElement>(null);
  const slot = useRef<HTMLDivElement>(null);
  const titleId = useId();
  const close = (): void => element.current?.close();
  useLayoutEffect(() => {
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>('input, textarea')?.focus();
    const own = slot.current;
    if (own) messageSlots.set([...messageSlots.value, own]);
    return () => messageSlots.set(messageSlots.value.filter((other) => other !== own));
  }, []);
  return (
    <dialog ref={element} class={size} aria-labelledby={titleId} onClose={onClosed}>
      <div class="dialog-head">
        <h2 id={titleId}>{title}</h2>
        <button type="button" class="button ghost" aria-label="Close" onClick={close}>
          <Icon name="close" />
        </button>
        <div ref={slot} class="dialog-messages" />
      </div>
      <div class="stack">{content(close)}</div>
    </dialog>
  );
}

export function Dialogs(): VNode[] {
  useLayoutEffect(() => {
    canShow = true;
    return () => {
      canShow = false;
      // A dialog that has left the document may never get its `close` event.
      for (const { onClosed } of opened.value) onClosed();
    };
  }, []);
  return useStore(opened).map((dialog) => <Dialog key={dialog.id} {...dialog} />);
}
