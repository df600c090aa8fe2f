import { type ClientDescriptor, type Dialect, dialectOf } from '../../../plugins/descriptor.ts';
import { type FileEntries, readEntries } from '../../../plugins/entries/read.ts';
import { FormatError, type FormatName, parseConfig } from '../../../plugins/formats/index.ts';
import { UserError } from '../../core/errors.ts';
import { MAX_CONFIG_BYTES, MIB } from '../../core/limits.ts';
import { GENERIC_CLIENT } from '../engine/generic-client.ts';

const generic = dialectOf(GENERIC_CLIENT);

/** A README does not say which client it has in mind, so the common spellings of a variable all count. */
const ANY_CLIENT: Dialect = {
  ...generic,
  variables: {
    ...generic.variables,
    forms: ['${VAR}', '${VAR:-default}', '${env:VAR}', '${input:id}', '${userHome}', '${workspaceFolder}'],
  },
};
const under = (key: string[], mixed = false): Dialect => ({ ...ANY_CLIENT, sections: [{ key, layout: 'map', mixed }] });

/** The format that the first line of content suggests. */
function likelyFormat(text: string): FormatName {
  const [line = ''] = /^[ \t\uFEFF]*[^\s#].*/m.exec(text) ?? [];
  if (/^\s*(?:[{/]|"[^"]*"\s*:)/.test(line)) return 'json';
  return /^\s*(?:\[|[\w."'-]+\s*=)/.test(line) ? 'toml' : 'yaml';
}

function parse(text: string): { format: FormatName; document: unknown } {
  const unfenced = text.trimEnd().replace(/^\s*```\w*(?=\r?\n)([\s\S]*)```$/, '$1');
  const format = likelyFormat(unfenced);
  // READMEs often show members without the braces around them.
  const whole = format === 'json' && /^\s*"/.test(unfenced) ? `{${unfenced}\n}` : unfenced;
  try {
    return { format, document: parseConfig(format, whole) };
  } catch (error) {
    if (!(error instanceof FormatError)) throw error;
    throw new UserError(`The document, read as ${format.toUpperCase()}: ${error.message}`);
  }
}

/** The servers in a document in any client's format, read in the dialect that understands most of them. */
export function readPasted(text: string, clients: readonly ClientDescriptor[]): FileEntries {
  if (Buffer.byteLength(text) > MAX_CONFIG_BYTES) {
    throw new UserError(`The document is larger than the limit of ${MAX_CONFIG_BYTES / MIB} MiB.`);
  }
  const { format, document } = parse(text);
  const theirs = clients.filter(({ api }) => !api).map((client) => dialectOf(client));
  const dialects = [
    ANY_CLIENT,
    under(['mcp', 'servers']),
    ...theirs.filter((dialect) => dialect.format === format),
    under([], true),
  ];
  const best = dialects
    .map((dialect) => readEntries(dialect, document))
    .reduce((most, reading) => (reading.entries.length > most.entries.length ? reading : most));
  if (best.entries.length > 0) return best;
  const fault = best.faults[0]?.message ?? 'It should look like {"mcpServers": {"NAME": {"command": "…"}}}.';
  throw new UserError(`The document holds no server. ${fault}`);
}
