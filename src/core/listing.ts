// Apart from text.ts, which needs Node, so that the dashboard's page can use it too.

export function firstOf(lines: readonly string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : [...lines];
}

/** Such as "a, b and 3 more". */
export function listFirst(names: readonly string[], most: number): string {
  const parts = firstOf(names, most);
  return [parts.slice(0, most).join(', '), ...parts.slice(most)].join(' ');
}
