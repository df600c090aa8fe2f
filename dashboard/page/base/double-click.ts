/** The first click may move a row or open a dialog, so the second would hit what the user never aimed at. */
export function ignoreSecondClicks(): void {
  let first: Element | null = null;
  const filter = (event: MouseEvent): void => {
    const control = (event.target as Element).closest('a, button, label, input, summary');
    // The keyboard's clicks have no count, and a label passes its click on to its input.
    if (event.detail <= 1) {
      first = control?.closest('label') ?? control;
      return;
    }
    if (!control || (first?.contains(control) && !control.matches('.button'))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener('click', filter, { capture: true });
}
