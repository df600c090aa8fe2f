import type { Addition } from './layout.ts';
import { isEmpty, isMap, membersOf, Verbatim } from './values.ts';

// Clients parse YAML 1.1 or 1.2, so text goes unquoted only where both read it as text, inside brackets too.
const PLAIN = /^(?:--?[A-Za-z]|[A-Za-z_/])[\w./@=+-]*$/;
const KEYWORD = /^(?:y|n|yes|no|on|off|true|false|null|e\d+)$/i;
const NEEDS_ESCAPE = /[\p{Cc}\u2028\u2029\ufeff\ufffe\uffff]/gu;

function serializeString(text: string, replaces: string): string {
  if (replaces.startsWith("'") && text.search(NEEDS_ESCAPE) === -1) return `'${text.replaceAll("'", "''")}'`;
  if (!replaces.startsWith('"') && PLAIN.test(text) && !KEYWORD.test(text)) return text;
  return JSON.stringify(text).replace(NEEDS_ESCAPE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function membersIn(value: unknown): Addition[] {
  if (Array.isArray(value)) return [...value.entries()];
  return isMap(value) ? membersOf(value) : [];
}

/** On one line. A string follows the quotes of the source it `replaces` where it can. */
export function serializeFlow(value: unknown, replaces = ''): string {
  if (value instanceof Verbatim) return value.source;
  if (typeof value === 'string') return serializeString(value, replaces);
  const members = membersIn(value).map(serializeFlowMember).join(', ');
  if (Array.isArray(value)) return `[${members}]`;
  return isMap(value) ? `{${members}}` : String(value);
}

export function serializeFlowMember([step, value]: Addition): string {
  return (typeof step === 'number' ? '' : `${serializeFlow(step)}: `) + serializeFlow(value);
}

export function isBlockWorthy(value: unknown): boolean {
  return (Array.isArray(value) || isMap(value)) && !isEmpty(value);
}

/** The lines of a map or a list, not yet indented. `unit` is one level. */
export function serializeBlock(value: unknown, unit: string): string[] {
  return isBlockWorthy(value) ? serializeBlockMembers(membersIn(value), unit) : [serializeFlow(value)];
}

export function serializeBlockMembers(members: readonly Addition[], unit: string): string[] {
  return members.flatMap(([step, value]) => {
    const lines = serializeBlock(value, unit);
    if (typeof step === 'number') return lines.map((line, index) => (index === 0 ? '- ' : '  ') + line);
    const key = serializeFlow(step);
    return isBlockWorthy(value) ? [`${key}:`, ...lines.map((line) => unit + line)] : [`${key}: ${lines[0]}`];
  });
}
