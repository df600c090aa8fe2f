import { isRounded, tryParseJson } from '../../../src/core/json.ts';
import type { Shape } from './shape.ts';

/** What the user has put in a field. Each kind of shape uses its own members. */
export interface FieldDraft {
  text?: string;
  /** The index of an option or of a variant. */
  chosen?: number;
  /** A list's items, an object's properties in their order, or each variant's value. */
  parts?: (FieldDraft | undefined)[];
}

/** Messages by the path of their field. */
export type Faults = Map<string, string>;

export const pathTo = (path: string, index: number): string => `${path}/${index}`;

const TOO_LARGE = 'A number here is too large to be sent exactly.';
const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;

/** An item that was added and left empty counts as not there. */
function isFilled({ text, chosen, parts = [] }: FieldDraft = {}, shape: Shape): boolean {
  if (shape.kind === 'text') return Boolean(text);
  if (shape.kind === 'choice' || shape.kind === 'variants') return chosen !== undefined;
  if (shape.kind === 'list') return parts.some((part) => isFilled(part, shape.item));
  if (shape.kind === 'object') return shape.properties.some((one, index) => isFilled(parts[index], one.shape));
  return Boolean(text?.trim());
}

const holdsRounded = (value: unknown): boolean =>
  isRounded(value) || (typeof value === 'object' && Object.values(value ?? {}).some(holdsRounded));

function numberFault(text: string, { isInteger, minimum, maximum }: Shape & { kind: 'number' }): string | undefined {
  const value = Number(text);
  if (!NUMBER.test(text)) return 'Give a number, such as 3 or 0.5.';
  if (!Number.isFinite(value) || isRounded(value)) return TOO_LARGE;
  if (isInteger && !Number.isInteger(value)) return 'Give a whole number.';
  if (minimum !== undefined && value < minimum) return `Give ${minimum} or more.`;
  return maximum !== undefined && value > maximum ? `Give ${maximum} or less.` : undefined;
}

/** What goes for a required field that is left empty, if anything can. */
export function valueIfEmpty(shape: Shape): unknown {
  if (shape.fallback !== undefined) return shape.fallback;
  if (shape.kind === 'choice' && shape.options.length === 1) return shape.options[0]?.value;
  return shape.isNullable ? null : undefined;
}

/** The value of a field that must have one. Its faults, and those of the fields within it, are added to `faults`. */
export function fieldValue(draft: FieldDraft | undefined, shape: Shape, faults: Faults, path = ''): unknown {
  const { text = '', chosen = -1, parts = [] } = draft ?? {};
  const refuse = (message: string): undefined => void faults.set(path, message);
  const isEmpty = !isFilled(draft, shape);
  if (isEmpty && valueIfEmpty(shape) !== undefined) return valueIfEmpty(shape);
  if (shape.kind === 'object') {
    const given = shape.properties.flatMap(({ name, isRequired, shape: inner }, index) =>
      isRequired || isFilled(parts[index], inner)
        ? [[name, fieldValue(parts[index], inner, faults, pathTo(path, index))]]
        : [],
    );
    return Object.fromEntries(given);
  }
  if (shape.kind === 'list') {
    const items = parts.flatMap((part, index) =>
      isFilled(part, shape.item) ? [fieldValue(part, shape.item, faults, pathTo(path, index))] : [],
    );
    if (items.length < shape.minItems) refuse(`Give ${shape.minItems} or more items.`);
    return items;
  }
  if (isEmpty) return refuse('This is required.');
  if (shape.kind === 'text') return text;
  if (shape.kind === 'choice') return shape.options[chosen]?.value;
  if (shape.kind === 'variants') {
    const variant = shape.variants[chosen];
    return variant && fieldValue(parts[chosen], variant, faults, pathTo(path, chosen));
  }
  if (shape.kind === 'number') {
    const fault = numberFault(text.trim(), shape);
    return fault ? refuse(fault) : Number(text);
  }
  const value = tryParseJson(text);
  if (value === undefined) return refuse('This is not valid JSON. Text needs double quotes around it.');
  return holdsRounded(value) ? refuse(TOO_LARGE) : value;
}
