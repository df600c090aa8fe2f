import { groupBy } from '../core/group-by.ts';
import { oneLine } from '../core/text.ts';
import type { Saving } from '../operations/supervision/savings.ts';
import { memoryText } from './figures.ts';

const MAX_SERVERS = 3;

function sentence({ name, by, processes, memoryBytes, command }: Saving): string {
  const saves = `would save up to ${memoryText(memoryBytes)}`;
  return by === 'share'
    ? `${name}: one process in place of ${processes} ${saves}, and its windows would share its state: ${command}`
    : `${name}: stopping it while unused ${saves}, and it would lose its state each time: ${command}`;
}

/** Only the servers that would save the most. */
export function savingsText(savings: readonly Saving[]): string {
  const servers = [...groupBy(savings, ({ name }) => name).values()].slice(0, MAX_SERVERS);
  const lines = servers.flatMap((own) => own.toSorted((a, b) => Number(b.by === 'share') - Number(a.by === 'share')));
  return lines.map((saving) => oneLine(sentence(saving))).join('\n');
}
