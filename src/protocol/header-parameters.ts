import { isObject, type JsonObject } from '../core/json.ts';

const MARK = 'x-mcp-header';
const HEADER_NAME = /^[!#$%&'*+.^_`|~\w-]+$/;
const PRIMITIVES: readonly unknown[] = ['string', 'integer', 'boolean'];
/** Keywords whose values are examples of data, in which the mark means nothing. */
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'examples']);
const SCHEMA_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

/** An argument that a server wants repeated in a header. */
export interface HeaderParameter {
  header: string;
  path: string[];
}

interface SchemaNode {
  schema: JsonObject;
  /** Set only where `properties` alone leads here from the top. */
  property?: { name: string; of: SchemaNode };
}

function nodesBelow(node: SchemaNode, direct: boolean): SchemaNode[] {
  return Object.entries(node.schema).flatMap(([keyword, value]): SchemaNode[] => {
    if (DATA_KEYWORDS.has(keyword)) return [];
    const members = SCHEMA_MAPS.has(keyword) && isObject(value) ? value : [value].flat();
    const named = direct && keyword === 'properties';
    return Object.entries(members).flatMap(([name, schema]) =>
      isObject(schema) ? { schema, property: named ? { name, of: node } : undefined } : [],
    );
  });
}

function pathTo(node: SchemaNode): string[] {
  const path: string[] = [];
  for (let step = node.property; step; step = step.of.property) path.push(step.name);
  return path.reverse();
}

/** The arguments that a tool's schema marks, or undefined where it marks one against the rules. It does not recurse. */
export function headerParametersOf(inputSchema: unknown): HeaderParameter[] | undefined {
  const found = new Map<string, string[]>();
  const nodes: SchemaNode[] = isObject(inputSchema) ? [{ schema: inputSchema }] : [];
  for (const node of nodes) {
    const { schema, property } = node;
    for (const below of nodesBelow(node, property !== undefined || schema === inputSchema)) nodes.push(below);
    const name = schema[MARK];
    if (name === undefined) continue;
    if (!property || typeof name !== 'string' || !HEADER_NAME.test(name)) return undefined;
    const header = `mcp-param-${name.toLowerCase()}`;
    if (found.has(header) || !PRIMITIVES.includes(schema.type)) return undefined;
    found.set(header, pathTo(node));
  }
  return [...found].map(([header, path]) => ({ header, path }));
}
