import type { VNode } from 'preact';
import type { Disagreement } from '../../src/operations/sync/import.ts';

interface CopyChoiceProps {
  disagreement: Disagreement;
  /** Empty for no choice. */
  chosen: string;
  onChoose(choice: string): void;
}

/** Asks which of a name's differing copies the inventory is to hold. */
export function CopyChoice({ disagreement: { name, imported, copies }, chosen, onChoose }: CopyChoiceProps): VNode {
  const options = [
    imported === null
      ? { choice: '', title: "Take the first, and leave the other clients' copies as they are", runs: null }
      : { choice: '', title: "Keep the inventory's", runs: imported },
    ...copies.map(({ choice, clients, runs }) => ({ choice, title: `Take the copy of ${clients.join(', ')}`, runs })),
  ];
  return (
    <fieldset class="copy-choice">
      <legend>{`The copies of ${name} differ. Which should your clients share?`}</legend>
      {options.map(({ choice, title, runs }) => (
        <label key={choice}>
          <input type="radio" name={`copy of ${name}`} checked={choice === chosen} onChange={() => onChoose(choice)} />
          <span>
            {title}
            {runs !== null && <code>{runs}</code>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}
