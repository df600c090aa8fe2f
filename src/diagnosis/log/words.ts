const ADDRESS = /\b[a-z]{2,10}:\/\/[^\s'"`)]*/g;
const PATH = /(?<![\w/\\.])(?:[A-Za-z]:[\\/]|[~.]{0,2}\/)[^\s'"`):,]+/g;
const VARIABLE = /\b[A-Z][A-Z\d]*_[A-Z\d_]+\b/g;
const OPTION = /(?<![\w-])--(?!help|verbose|debug|trace)[a-z][\w-]+/g;
/** Pydantic's words for a field too many say nothing of access. */
const EXTRA_FIELD = /Extra (?:inputs are|fields) not permitted.*|\bextra_forbidden\b/gi;
const NEGATION = /\b(?:cannot|can ?not|can['’]t|could ?n['’o]t|(?:unable|failed|not able) to)\b/gi;

/**
 * A text as plain words, line for line, so that one pattern fits the many ways to say a thing. Names are split
 * (`PortInUseException`), every "can't" is `cannot`, and a URL, path or option gives way to a mark of its kind, since the
 * words inside one mean nothing.
 */
export function wordsOf(text: string): string {
  return text
    .replace(EXTRA_FIELD, 'extra field')
    .replace(ADDRESS, '<url>')
    .replace(PATH, '<path>')
    .replace(OPTION, '<option>')
    .replace(VARIABLE, '<variable> $&')
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_/g, ' ')
    .replace(NEGATION, 'cannot')
    .replace(/n['’]t\b/g, ' not');
}
