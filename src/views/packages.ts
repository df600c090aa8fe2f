import prettyMs from 'pretty-ms';
import { ownCommand } from '../config/own-command.ts';
import { commandLine, count, oneLine, truncate } from '../core/text.ts';
import { TOKEN_METHOD } from '../core/tokens.ts';
import type { Findings } from '../operations/packages/discover-packages.ts';
import type { ComparedPackage, Comparison, InspectResult, NotInspected } from '../operations/packages/inspect.ts';
import { amountText, memoryText, orDash } from './figures.ts';
import { joinLines, type Quote, section, type Tabulate } from './layout.ts';
import { reportText } from './probe.ts';

const MAX_LINE_LENGTH = 400;

function packageLines(found: Findings['packages'][number]): string[] {
  const { name, version, source, commands, installScripts, dependencies, packageName, targets } = found;
  const facts = {
    Deprecated: found.deprecated,
    About: found.description,
    Repository: found.repository,
    License: found.license,
    Updated: found.updated?.slice(0, 10),
    Stars: found.stars?.toString(),
    Commands: commands && (commands.join(', ') || 'none, so it is no server by itself'),
    'Install scripts': installScripts && (installScripts.join(', ') || 'none'),
    Dependencies: dependencies?.toString(),
    Node: found.node,
    'MCP registry name': found.mcpName,
    Needs: found.requiredEnv?.join(', '),
    Package: packageName && `${packageName} (check on npm that it points back to this repository)`,
    'Used by': found.usedBy?.join(', '),
  };
  const lines = [
    ...Object.entries(facts).flatMap(([label, value]) => (value ? `${label}: ${value}` : [])),
    ...targets.map((target) => `Try: ${ownCommand('inspect', target)}`),
    ...(source === 'mcp-registry' ? [`Install: ${ownCommand('install', name)}`] : []),
  ];
  const tidy = (line: string): string => truncate(oneLine(line), MAX_LINE_LENGTH);
  return [tidy(`${name} ${version ?? ''} (${source})`), ...lines.map((line) => `  ${tidy(line)}`)];
}

function findingLines({ packages, misses }: Findings): string[] {
  const missed = misses.map(({ query, message }) => oneLine(`${truncate(query, MAX_LINE_LENGTH)}: ${message}`));
  return [...packages.flatMap(packageLines), ...missed];
}

export function findingsText(findings: Findings): string {
  const { packages, misses, more, problems } = findings;
  const missed = misses.length > 0 ? `, ${misses.length} not` : '';
  return [
    `Found ${count(packages.length, 'package')}${missed}${more ? '; --limit shows more' : ''}. Nothing was run.`,
    ...findingLines(findings),
    ...problems.map(({ file, message }) => `Could not read ${file}: ${message}`),
  ].join('\n');
}

export function nextStep({ consent }: NotInspected): string {
  return consent === 'no'
    ? 'The user said no, so do not run the command.'
    : 'To go ahead, the user runs the command in a terminal and answers its question (or adds --yes after "inspect")';
}

function refusalText(refusal: NotInspected, quote: Quote): string {
  const { package: label, consent, warning, command, metadata } = refusal;
  if (consent === 'no') return `${label} was not inspected: the user said no.`;
  return joinLines(
    `${label} was not inspected, as that needs the user's own consent. ${warning}`,
    section(quote, 'Metadata', metadata ? findingLines(metadata) : []),
    `${nextStep(refusal)}:`,
    `  ${command}`,
  );
}

export function inspectionText(result: InspectResult, quote: Quote): string {
  if (!result.ran) return refusalText(result, quote);
  // The version is the publisher's text, and this line is not quoted.
  const version = /^[\w.+-]{1,40}$/.test(result.version ?? '') ? ` (version ${result.version})` : '';
  const report = reportText(result.package + version, result, quote);
  if (result.diagnosis?.cause === 'missing-env') {
    return `${report}\nAn inspected server gets none of your variables unless the inspect command is given --env NAME.`;
  }
  return result.tools.length === 0 ? report : `${report}\n${TOKEN_METHOD}`;
}

const HEAD = ['PACKAGE', 'RESULT', 'VERSION', 'TOOLS', 'TOKENS', 'START', 'MEMORY', 'STRAY', 'DATE', 'USED BY'];
const ARGS_WIDTH = 30;

function rowOf({ package: label, usedBy, inspection }: ComparedPackage): string[] {
  const dashes = (length: number): string[] => Array(length).fill('-');
  if (!inspection) return [label, 'not inspected', ...dashes(7), usedBy.join(', ')];
  const { args, diagnosis, version, tools, tokens, startMs, memoryBytes, strayLines, inspectedAt } = inspection;
  const listed = !diagnosis || tools.length > 0;
  return [
    `${label} ${truncate(commandLine(args), ARGS_WIDTH)}`.trimEnd(),
    diagnosis?.cause ?? 'ok',
    version ?? '-',
    ...(listed ? [String(tools.length), amountText(tokens)] : dashes(2)),
    orDash(startMs, prettyMs),
    orDash(memoryBytes, memoryText),
    String(strayLines),
    inspectedAt.slice(0, 10),
    usedBy.join(', '),
  ];
}

export function comparisonText({ packages, problems }: Comparison, table: Tabulate): string {
  const none = `You have not inspected a package yet. Try: ${ownCommand('inspect', '@modelcontextprotocol/server-memory')}`;
  const rows = packages.length === 0 ? [none] : [table(HEAD, packages.map(rowOf)), TOKEN_METHOD];
  return [...rows, ...problems.map(({ message }) => message)].join('\n');
}
