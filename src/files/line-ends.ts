// A text's line ends apart from its words, which may hold a key and so must not enter the history.
import { shortHash } from '../core/hash.ts';

const LINE_END = /\r*\n/g;
/** A longer one would be shown masked, like a key. */
const HASH_LENGTH = 8;
const RUN = /^(\d+) ((?:CR)*)LF$/gm;

/** A line for each run of one kind, such as `12 CRLF`. The hash keeps them from being put on another text. */
export function lineEndsOf(text: string): string {
  const runs: { end: string; length: number }[] = [];
  for (const [end] of text.matchAll(LINE_END)) {
    const last = runs.at(-1);
    if (last?.end === end) last.length++;
    else runs.push({ end, length: 1 });
  }
  const lines = runs.map(({ end, length }) => `${length} ${'CR'.repeat(end.length - 1)}LF\n`);
  const hash = shortHash(text.replace(LINE_END, '\n')).slice(0, HASH_LENGTH);
  return `Line ends of the text ${hash}:\n${lines.join('')}`;
}

const endsIn = (described: string): string[] =>
  [...described.matchAll(RUN)].flatMap(([, length, returns = '']) =>
    Array<string>(Number(length)).fill(`${returns.replaceAll('CR', '\r')}\n`),
  );

export function withLineEnds(text: string, described: string): string {
  const ends = endsIn(described).values();
  return text.replace(LINE_END, (end) => ends.next().value ?? end);
}

/** The description of the same text with LF alone. */
export const allLf = (described: string): string => `${described.split('\n')[0]}\n${endsIn(described).length} LF\n`;
