/** Whether a name fits a pattern in which `wildcard` stands for any text. */
export function matchesWildcard(name: string, pattern: string, wildcard = '*'): boolean {
  const [first = '', ...middle] = pattern.split(wildcard);
  const last = middle.pop();
  if (last === undefined) return name === first;
  let at = first.length;
  for (const piece of middle) {
    const found = name.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return name.startsWith(first) && name.endsWith(last) && name.length - last.length >= at;
}
