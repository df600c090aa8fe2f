import { isObject, stringAt, valueAt } from '../core/json.ts';
import { oneLine, truncate } from '../core/text.ts';

/** What one client demands of a tool's name. */
export interface NameLimit {
  client: string;
  /** What the client puts before the name, such as `mcp__notes__`. It counts toward the length. */
  prefix?: string;
  maxLength: number;
  /** The whole name must match. */
  pattern?: RegExp;
}

export interface ToolProblem {
  tool: string;
  /** `error` where clients refuse the tool or the whole list; `warning` where only some do, or rename it. */
  severity: 'error' | 'warning';
  /** Completes "The tool NAME …". */
  problem: string;
  fix: string;
  /** Set where the problem is one client's own limit. */
  client?: string;
}

type Flaw = Omit<ToolProblem, 'tool'>;

const MAX_NAME_LENGTH = 128;
const JSON_TYPES = new Set<unknown>(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const SUBSCHEMA_MAPS = ['properties', 'patternProperties', '$defs', 'definitions'];
const COMBINATORS = ['anyOf', 'oneOf', 'allOf'];
const SUBSCHEMAS = [...COMBINATORS, 'items', 'prefixItems', 'additionalProperties', 'not'];

const error = (problem: string, fix: string): Flaw => ({ severity: 'error', problem, fix });
const warning = (problem: string, fix: string): Flaw => ({ severity: 'warning', problem, fix });
const shown = (value: unknown): string => truncate(oneLine(typeof value === 'string' ? value : typeof value), 130);

function* nameFlaws(name: string, limits: readonly NameLimit[]): Generator<Flaw> {
  if (!/^[\w./-]+$/.test(name)) {
    yield error('has a name with characters that clients refuse', 'Use only letters, digits, "_" and "-".');
  } else if (/[./]/.test(name)) {
    yield warning('has "." or "/" in its name, which model APIs refuse', 'Use "_" or "-" instead.');
  }
  if (name.length > MAX_NAME_LENGTH) {
    yield error(`has a name of ${name.length} characters, over the protocol's ${MAX_NAME_LENGTH}`, 'Shorten the name.');
  }
  for (const { client, prefix = '', maxLength, pattern } of limits) {
    const length = prefix.length + name.length;
    if (length > maxLength) {
      const problem = `has a name of ${length} characters in ${client}, which allows ${maxLength}`;
      yield { ...warning(problem, prefix ? "Shorten the tool's name or the server's." : 'Shorten the name.'), client };
    }
    if (pattern && !pattern.test(name)) {
      yield { ...warning(`has a name that ${client} refuses`, `Make it match ${pattern.source}.`), client };
    }
  }
}

/** Without recursion, since a server chooses how deep its schemas go. */
function* schemasIn(root: object): Generator<object> {
  const pending: unknown[] = [root];
  while (pending.length > 0) {
    const schema = pending.pop();
    if (!isObject(schema)) continue;
    yield schema;
    const named = SUBSCHEMA_MAPS.map((key) => schema[key]).flatMap((map) => (isObject(map) ? Object.values(map) : []));
    for (const child of [...named, ...SUBSCHEMAS.flatMap((key) => schema[key])]) pending.push(child);
  }
}

function resolves(root: object, reference: string): boolean {
  const steps = reference.split('/').slice(1, 100);
  return valueAt(root, ...steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))) !== undefined;
}

function* keywordFlaws(field: string, root: object, schema: object): Generator<Flaw> {
  const types = [valueAt(schema, 'type') ?? []].flat();
  for (const type of types.filter((candidate) => !JSON_TYPES.has(candidate))) {
    yield error(`uses the unknown type "${shown(type)}" in its ${field}`, 'Use a JSON Schema type.');
  }
  if (!Array.isArray(valueAt(schema, 'required') ?? [])) {
    yield error(`has a "required" that is not a list in its ${field}`, 'List the required names on the parent object.');
  }
  if (!isObject(valueAt(schema, 'properties') ?? {})) {
    yield error(`has "properties" that are not an object in its ${field}`, 'Write no properties as {}.');
  }
  if (field === 'inputSchema' && types.includes('array') && !('items' in schema || 'prefixItems' in schema)) {
    yield warning(`has an array without "items" in its ${field}, which some model APIs refuse`, 'Add "items".');
  }
  const reference = stringAt(schema, '$ref');
  if (reference?.startsWith('#/') && !reference.includes('%') && !resolves(root, reference)) {
    yield error(`refers to ${shown(reference)}, which its ${field} lacks`, 'Add the definition, or inline it.');
  }
}

function* schemaFlaws(field: 'inputSchema' | 'outputSchema', root: unknown): Generator<Flaw> {
  if (!isObject(root)) {
    yield error(`has no ${field} object`, `Give it {"type": "object"} as its ${field}.`);
    return;
  }
  const combinator = COMBINATORS.find((key) => key in root);
  if (field === 'inputSchema' && combinator) {
    yield error(`has ${combinator} at the top of its inputSchema`, 'Make the schema one plain object.');
  } else if (root.type !== 'object') {
    const orDrop = field === 'outputSchema' ? ', or drop it' : '';
    yield error(`has an ${field} whose type is not "object"`, `Give the ${field} type "object"${orDrop}.`);
  }
  const keys = field === 'inputSchema' && isObject(root.properties) ? Object.keys(root.properties) : [];
  for (const key of keys.filter((candidate) => !/^[\w.-]{1,64}$/.test(candidate))) {
    yield warning(`has the parameter "${shown(key)}", whose name some model APIs refuse`, 'Rename the parameter.');
  }
  for (const schema of schemasIn(root)) yield* keywordFlaws(field, root, schema);
}

/** What in a `tools/list` result would make a client reject a tool, or all of them. */
export function lintTools(tools: readonly unknown[], limits: readonly NameLimit[] = []): ToolProblem[] {
  const seen = new Set<string>();
  return tools.flatMap((tool, index) => {
    const name = stringAt(tool, 'name');
    if (!name) return [{ tool: `#${index + 1}`, ...error('has no name', 'Give it a name.') }];
    const output = valueAt(tool, 'outputSchema');
    const flaws = [
      ...(seen.has(name) ? [error('is listed twice', 'Give each tool its own name.')] : []),
      ...nameFlaws(name, limits),
      ...schemaFlaws('inputSchema', valueAt(tool, 'inputSchema')),
      ...(output === undefined ? [] : schemaFlaws('outputSchema', output)),
    ];
    seen.add(name);
    const distinct = new Map(flaws.map((flaw) => [flaw.problem, flaw]));
    return [...distinct.values()].map((flaw) => ({ tool: shown(name), ...flaw }));
  });
}
