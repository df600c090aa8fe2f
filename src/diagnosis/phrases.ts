const SEPARATOR = / {2}\| {2}|\n */;

const grouped = (part: string | RegExp): string => `(?:${typeof part === 'string' ? part : part.source})`;

/**
 * A template tag for a pattern that matches any of a list of phrases. Each phrase is a regular expression, and they are
 * parted by a line break or by a bar between double spaces. A space at either end of a phrase is written `[ ]`, and
 * `${part}` stands for another pattern, as a group and without its flags.
 */
export function phrases(flags = ''): (list: TemplateStringsArray, ...parts: (string | RegExp)[]) => RegExp {
  return (list, ...parts) => {
    const text = String.raw(list, ...parts.map(grouped));
    return new RegExp(text.trim().split(SEPARATOR).join('|'), flags);
  };
}
