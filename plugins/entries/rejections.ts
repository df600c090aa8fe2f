import { isObject, valueAt } from '../../src/core/json.ts';
import type { Dialect } from '../descriptor.ts';

const isText = (value: unknown): boolean => typeof value === 'string';

/** Why a client would reject an entry that we can understand. */
export function rejectionsOf(value: unknown, { entry: shape, rejects }: Dialect): string[] {
  const has = (field: string): boolean => valueAt(value, field) !== undefined;
  const [local, remote] = [shape.stdioOnly.find(has), shape.remoteOnly.find(has)];
  const unquoted = [shape.stdio.args ?? shape.stdio.command, shape.stdio.env].filter((field) => {
    const held = valueAt(value, field);
    return (isObject(held) || Array.isArray(held)) && !Object.values(held).every(isText);
  });
  const saysLaunch = [shape.stdio.command, shape.stdio.env, 'url', ...shape.headers].some(has);
  return [
    ...(local && remote ? [`it has both \`${local}\` and \`${remote}\``] : []),
    ...(rejects.includes('unquoted-values') ? unquoted.map((field) => `each value in \`${field}\` needs quotes`) : []),
    ...(rejects.includes('untyped-entries') && saysLaunch && !has(shape.typeField)
      ? [`it needs a \`${shape.typeField}\``]
      : []),
  ];
}
