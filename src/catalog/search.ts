import type { Database } from 'better-sqlite3';
import { isObject, stringAt, valueAt } from '../core/json.ts';
import type { ToolDefinition } from '../core/servers.ts';
import { requireSqlite } from '../store/addon.ts';

export interface Searchable {
  server: string;
  tool: ToolDefinition;
}

const MAX_TERMS = 32;
/** For the name, the server, the description and the parameters. */
const WEIGHTS = '6, 3, 2, 0.5';
/** A word that half the descriptions have counts for nothing in BM25, yet still tells much in a name. */
const NAME_BONUS = 3;
/** Words that tools' names use for one another. */
const SYNONYMS = [
  'create make',
  'delete remove',
  'read get fetch',
  'search find',
  'edit update modify change',
  'directory folder',
  'run execute',
].map((group) => group.split(' '));
const FILLER = /^(?:a|an|and|by|can|do|for|from|how|i|in|is|it|me|my|of|on|or|that|the|to|with)$/i;

/** Names such as `readTextFile` and `read_text_file` as separate words. */
function wordsOf(text: string): string[] {
  return text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Quoted, so that no word is taken for an operator. */
const termFor = (word: string): string => `"${word}"${word.length > 2 ? '*' : ''}`;

/** Scores by position: BM25 over all the words, and a bonus for each that a name has, itself or by a synonym. */
function score(index: Database, words: readonly string[]): Map<number, number> {
  const search = index
    .prepare<[string], [number, number]>(`SELECT rowid, -bm25(tools, ${WEIGHTS}) FROM tools WHERE tools MATCH ?`)
    .raw();
  const scores = new Map(search.all(words.map(termFor).join(' OR ')));
  for (const word of words) {
    const synonyms = SYNONYMS.find((group) => group.includes(word.toLowerCase())) ?? [];
    for (const [position] of search.all(`name: (${[termFor(word), ...synonyms].join(' OR ')})`)) {
      scores.set(position, (scores.get(position) ?? 0) + NAME_BONUS);
    }
  }
  return scores;
}

function columnsOf({ server, tool }: Searchable): string[] {
  const properties = valueAt(tool, 'inputSchema', 'properties');
  const parameters = Object.entries(isObject(properties) ? properties : {}).map(
    ([name, schema]) => `${name} ${stringAt(schema, 'description') ?? ''}`,
  );
  const texts = [
    `${tool.name} ${stringAt(tool, 'title') ?? ''}`,
    server,
    stringAt(tool, 'description') ?? '',
    parameters.join(' '),
  ];
  // Both whole and in parts, as "GitHub" is also one word.
  return texts.map((text) => {
    const compounds = (text.match(/\p{L}+/gu) ?? []).map(wordsOf).filter(({ length }) => length > 1);
    return [text, ...compounds.flat()].join(' ');
  });
}

/** The tools that have any of the query's words, the best first. The index is made for each search, so it is never stale. */
export async function rankTools<T extends Searchable>(candidates: readonly T[], query: string): Promise<T[]> {
  const words = [...new Set([...wordsOf(query), ...wordsOf(query.toLowerCase())])].slice(0, MAX_TERMS);
  const telling = words.filter((word) => !FILLER.test(word));
  if (words.length === 0) return [];

  const Sqlite = requireSqlite();
  const index = new Sqlite(':memory:');
  try {
    index.exec(
      `CREATE VIRTUAL TABLE tools USING fts5(name, server, description, parameters, tokenize = 'porter unicode61')`,
    );
    const insert = index.prepare(
      'INSERT INTO tools (rowid, name, server, description, parameters) VALUES (?, ?, ?, ?, ?)',
    );
    index.transaction(() => {
      for (const [position, candidate] of candidates.entries()) insert.run(position, ...columnsOf(candidate));
    })();
    const scores = [...score(index, telling.length > 0 ? telling : words)];
    const ranked = scores.sort(([, a], [, b]) => b - a).flatMap(([position]) => candidates[position] ?? []);
    return ranked.sort((a, b) => Number(b.tool.name === query.trim()) - Number(a.tool.name === query.trim()));
  } finally {
    index.close();
  }
}
