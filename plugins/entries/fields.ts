import { UserError } from '../../src/core/errors.ts';
import { isObject, isRounded, valueAt } from '../../src/core/json.ts';

/** Numbers and booleans count as text: YAML and hand-written JSON leave them unquoted. */
function asText(value: unknown, label: string): string {
  if (['string', 'number', 'bigint', 'boolean'].includes(typeof value)) return String(value);
  throw new UserError(`${label} must be text`);
}

/** Typed access to an entry's fields. A missing, null or undeclared field is empty; a wrong one throws. */
export class EntryFields {
  constructor(private readonly holder: unknown) {}

  raw(field: string | undefined): unknown {
    return field === undefined ? undefined : (valueAt(this.holder, field) ?? undefined);
  }

  text(field: string | undefined): string | null {
    const value = this.raw(field);
    if (value === undefined || typeof value === 'string') return value ?? null;
    throw new UserError(`\`${field}\` must be text`);
  }

  /** Null for anything else. YAML's `30.0` arrives as text, to keep its spelling. */
  number(field: string | undefined): number | null {
    const value = this.raw(field);
    const read = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
    return typeof read === 'number' && Number.isFinite(read) ? read : null;
  }

  items(field: string | undefined): unknown[] {
    const value = this.raw(field) ?? [];
    if (!Array.isArray(value)) throw new UserError(`\`${field}\` must be a list`);
    return value;
  }

  list(field: string | undefined): string[] {
    return this.items(field).map((item) => asText(item, `each item of \`${field}\``));
  }

  map(field: string | undefined): Record<string, string> {
    const members = this.members(field).filter(([, value]) => value !== null);
    return Object.fromEntries(members.map(([key, value]) => [key, asText(value, `\`${field}.${key}\``)]));
  }

  keysSetToNull(field: string): string[] {
    return this.members(field).flatMap(([key, value]) => (value === null ? [key] : []));
  }

  /** The members of a list or map that are integers too long to read exactly. */
  rounded(field: string | undefined): string[] {
    const value = this.raw(field);
    if (typeof value !== 'object') return [];
    return Object.entries(value ?? {})
      .filter(([, item]) => isRounded(item))
      .map(([key]) => (Array.isArray(value) ? `${field}[${key}]` : `${field}.${key}`));
  }

  private members(field: string | undefined): [string, unknown][] {
    const value = this.raw(field) ?? {};
    if (!isObject(value)) throw new UserError(`\`${field}\` must be a map of names to values`);
    return Object.entries(value);
  }
}
