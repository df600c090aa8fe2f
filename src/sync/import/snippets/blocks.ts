const FENCE = /^((?:[ \t]|>|[-*] |\d+\. )*)(`{3,}|~{3,})[^`]*$/;

/** A block in a list or a quotation has its fence's margin on every line. */
const withoutMargin = (line: string, width: number): string =>
  line.slice(0, width).replace(/^[\s>]+/, '') + line.slice(width);

/** The code blocks of Markdown, or else the whole text. A fence that was only half copied counts too. */
export function blocksOf(text: string): string[] {
  const parts: string[][] = [[]];
  let margin: number | undefined;
  for (const line of text.split('\n')) {
    const fence = FENCE.exec(line);
    if (fence) {
      margin = margin === undefined ? fence[1]?.length : undefined;
      parts.push([]);
    } else parts.at(-1)?.push(withoutMargin(line, margin ?? 0));
  }
  const all = parts.map((lines) => lines.join('\n'));
  const code = all.filter((part, index) => index % 2 === 1 && part.trim() !== '');
  if (code.length > 0) return code;
  const inline = /^\s*`+([^`]+)`+\s*$/.exec(text)?.[1];
  return [inline ?? all.join('\n')];
}
