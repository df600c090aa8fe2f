// An action often removes the control that started it, and the browser then drops the focus to the body.

const CONTROLS = 'a, button, input, select, textarea, summary';

/** For the page and for each dialog: what last had the focus, and then what stood around it, nearest first. */
const places = new WeakMap<Element, HTMLElement[]>();

const layerOf = (element: Element): Element => element.closest('dialog') ?? document.body;

/** Other controls are left out, so that a second Enter cannot act on a neighbour. */
function surroundings(element: Element): HTMLElement[] {
  const { parentElement: parent, nextElementSibling: next, previousElementSibling: previous } = element;
  if (!parent || element.matches('main, dialog')) return [];
  const near = [next, previous, parent].filter((other) => other instanceof HTMLElement);
  return [...near.filter((other) => !other.matches(`${CONTROLS}, body`)), ...surroundings(parent)];
}

function remember(element: HTMLElement): void {
  places.set(layerOf(element), [element, ...surroundings(element)]);
}

function takesFocus(element: HTMLElement): boolean {
  if (!element.checkVisibility()) return false;
  if (!element.matches(`${CONTROLS}, [tabindex]`)) {
    element.tabIndex = -1;
    element.addEventListener('blur', () => element.removeAttribute('tabindex'), { once: true });
  }
  element.focus({ preventScroll: true });
  return document.activeElement === element;
}

function restore(): void {
  if (document.activeElement !== document.body) return;
  const layer = [...document.querySelectorAll('dialog[open]')].at(-1) ?? document.body;
  const candidates = places.get(layer);
  if (candidates && !candidates.some(takesFocus)) document.querySelector('main')?.focus({ preventScroll: true });
}

/** From now on, focus that is lost goes to the nearest thing that is left, from where Tab goes on. */
export function keepFocus(): void {
  addEventListener('focusin', ({ target }) => target instanceof HTMLElement && remember(target));
  addEventListener('pointerdown', ({ target }) => {
    if (!(target instanceof Element)) return;
    // Safari does not focus a button that is clicked. A click on nothing gives the focus up on purpose.
    const control = target.closest<HTMLElement>(CONTROLS);
    if (control) remember(control);
    else places.delete(layerOf(target));
  });
  new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });
}
