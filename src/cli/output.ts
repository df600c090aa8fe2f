import Table from 'cli-table3';
import picocolors from 'picocolors';
import { forPeople } from '../core/diagnosis.ts';
import { printable } from '../core/text.ts';

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;

// The library's own test turns colour on for pipes on Windows and in CI.
export const colors = picocolors.createColors(
  !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : process.stdout.isTTY === true && TERM !== 'dumb'),
);

const EDGES = ['top', 'bottom'].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]);
const BORDERS = [...EDGES, 'left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle'];

/** Aligned columns without borders. */
export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const layout = new Table({
    chars: Object.fromEntries(BORDERS.map((border) => [border, ''])),
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 2 },
  });
  layout.push(head.map((title) => colors.bold(title)));
  for (const row of rows) layout.push(row.map((cell) => cell.replace(/[\t\n]/g, ' ')));
  return layout.toString().replace(/ +$/gm, '');
}

/** Colours the lines of unified diffs in a text. */
export function coloredDiff(text: string): string {
  return text.replace(/^[-+@].*/gm, (line) => {
    if (/^(?:---|\+\+\+) /.test(line)) return colors.bold(line);
    return line.startsWith('@') ? colors.cyan(line) : line.startsWith('+') ? colors.green(line) : colors.red(line);
  });
}

export const say = (text: string): void => void process.stdout.write(`${text}\n`);

/** `render` gets a copy of the result whose strings cannot drive a terminal. */
export function showText<T>(result: T, render: (result: T) => string): void {
  const tame = (_key: string, value: unknown): unknown => (typeof value === 'string' ? printable(value) : value);
  say(forPeople(render(JSON.parse(JSON.stringify(result), tame))));
}
