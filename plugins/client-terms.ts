import type { ClientTerms } from '../src/core/diagnosis.ts';
import { listAt, stringAt, valueAt } from '../src/core/json.ts';

/** Takes a descriptor as it is written too, since a relay does not validate one. */
export function termsOf(descriptor: unknown): ClientTerms {
  const stdio = valueAt(descriptor, 'entry', 'stdio');
  return {
    name: stringAt(descriptor, 'name') ?? 'the client',
    command: stringAt(stdio, 'command'),
    args: valueAt(stdio, 'args') === null ? null : stringAt(stdio, 'args'),
    env: stringAt(stdio, 'env'),
    cwd: stringAt(stdio, 'cwd'),
    startupField: stringAt(descriptor, 'entry', 'timeout', 'field'),
    startupVariable: stringAt(descriptor, 'startupLimitVariable'),
    placeholder: listAt(descriptor, 'variables', 'forms')
      .map(String)
      .find((form) => form.includes('VAR')),
    placeholderFields: valueAt(descriptor, 'variables', 'fields') as string[] | undefined,
  };
}
