export const code = (text: string): string => `\`${text}\``;
export const codes = (texts: readonly string[]): string => texts.map(code).join(', ');
const row = (cells: readonly string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
export const table = (head: string[], rows: string[][]): string =>
  [head, head.map(() => '---'), ...rows].map(row).join('\n');

export const GENERATED = '<!-- Written by `npm run generate`. Edit its source instead. -->';

/** Text that Markdown would otherwise take for tags. */
export const plain = (text: string): string => text.replace(/`[^`]*`|</g, (found) => (found === '<' ? '&lt;' : found));

export const page = (...blocks: string[]): string => `${blocks.join('\n\n')}\n`;
