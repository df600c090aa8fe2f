import { visit } from 'jsonc-parser';
import { tryParseJson } from '../../src/core/json.ts';
import { withoutBom } from '../../src/core/text.ts';

/** The line of the first comment and of the first trailing comma in a JSON text that is valid but for those. */
export function firstExtras(text: string): { comments?: number; 'trailing-commas'?: number } {
  const found: ReturnType<typeof firstExtras> = {};
  if (tryParseJson(withoutBom(text)) !== undefined) return found;
  let commaLine: number | undefined;
  const close = (): void => {
    found['trailing-commas'] ??= commaLine;
    commaLine = undefined;
  };
  const other = (): void => {
    commaLine = undefined;
  };
  visit(
    withoutBom(text),
    {
      onComment(_offset, _length, line) {
        found.comments ??= line + 1;
      },
      onSeparator(character, _offset, _length, line) {
        commaLine = character === ',' ? line + 1 : undefined;
      },
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectBegin: other,
      onArrayBegin: other,
      onLiteralValue: other,
    },
    { allowTrailingComma: true, allowEmptyContent: true },
  );
  return found;
}
