import type { ConfiguredServer } from '../../core/client-entries.ts';

// How the user names one of the copies of a server: CLIENT, or CLIENT:SCOPE or CLIENT:PROJECT where it has several.

interface Held {
  servers: readonly ConfiguredServer[];
}

const spellings = ({ client, scope, project }: ConfiguredServer): string[] => [
  client,
  `${client}:${scope}`,
  ...(project === null ? [] : [`${client}:${project}`]),
];

export const clientOfChoice = (choice: string): string => choice.replace(/:.*/s, '');

/** The best of the copies that the words name. */
export function chosenCopy<Copy extends Held>(copies: readonly Copy[], choice: string | undefined): Copy | undefined {
  return copies.find(({ servers }) => choice !== undefined && servers.flatMap(spellings).includes(choice));
}

/** The shortest words that choose this copy, if any do. */
export function choiceOf(copies: readonly Held[], copy: Held): string | undefined {
  return copy.servers
    .flatMap(spellings)
    .sort((a, b) => Number(a.includes(':')) - Number(b.includes(':')))
    .find((choice) => chosenCopy(copies, choice) === copy);
}
