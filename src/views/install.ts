import { ownCommand } from '../config/own-command.ts';
import { count, oneLine, truncate } from '../core/text.ts';
import { hintOf, type TemplateInput } from '../inventory/template.ts';
import type { InstallResult } from '../operations/install/install.ts';
import type { Findings } from '../operations/packages/discover-packages.ts';
import { unreadPoliciesText } from '../sync/engine/plan.ts';
import { joinLines, joinParagraphs, type Quote, section } from './layout.ts';
import { reportText } from './probe.ts';
import { fileLine, noticeLines } from './sync.ts';

export const unsetInputs = ({ inputs, unset }: InstallResult): TemplateInput[] =>
  inputs.filter(({ name }) => unset.includes(name));

function inputLine(input: TemplateInput): string {
  const facts = [input.secret && 'secret', hintOf(input), input.default && `default: ${input.default}`];
  return oneLine([input.name, facts.filter(Boolean).join('; ')].filter(Boolean).join(': '));
}

/** How a front's user gives what is missing, and takes the install back. */
export interface InstallSteps {
  give(result: InstallResult): string;
  undo: string;
}

/** `apply` writes nothing for a server that is meant for no client. */
const noClientLine = ({ name, entry }: InstallResult): string =>
  entry.clients?.length === 0
    ? `It is meant for no client. To give it to one, run: ${ownCommand('edit', name, '--set', 'clients=ID')}`
    : `No client got it. Once you have one, run: ${ownCommand('apply', '--write')}`;

function ending(result: InstallResult, quote: Quote, steps: InstallSteps): string {
  const { outcome, name, plan, clients, command } = result;
  const unset = unsetInputs(result);
  const notInstalled = `"${name}" was not installed`;
  if (outcome === 'declined') return `${notInstalled}: the user said no.`;
  if (outcome === 'failed') return `${notInstalled}, and nothing was changed.`;
  if (outcome === 'needs-consent')
    return `${notInstalled}, as that needs the user's own yes. They can run this in a terminal, or add --yes in a script:\n  ${command}`;
  if (outcome === 'needs-value') {
    const lines = unset.filter(({ required }) => required).map(inputLine);
    return joinLines(`${notInstalled}, as it lacks a value.`, section(quote, 'It needs', lines), steps.give(result));
  }
  if (outcome === 'planned') {
    return joinLines(
      section(quote, 'It takes', result.inputs.map(inputLine)),
      `Would install "${name}":`,
      ...plan.files.map(fileLine),
      'Nothing was run or written.',
    );
  }
  return joinLines(
    section(quote, 'Left without a value', unset.map(inputLine)),
    `Installed "${name}":`,
    ...plan.files.map(fileLine),
    command && `It lists its tools only after a login. Run: ${command}`,
    ...clients.map(({ client, step }) => `${client}: ${step}`),
    clients.length === 0 && noClientLine(result),
    steps.undo,
  );
}

export function installText(result: InstallResult, quote: Quote, steps: InstallSteps): string {
  const { name, outcome, report, plan } = result;
  return joinParagraphs(
    ...(outcome === 'planned' ? plan.files.map(({ diff }) => diff) : []),
    report && outcome !== 'declined' && reportText(name, report, quote),
    noticeLines(plan.notices).join('\n'),
    result.ok && unreadPoliciesText(plan),
    ending(result, quote, steps),
  );
}

export function searchText({ packages, misses, more }: Findings, quote: Quote): string {
  const lines = packages.map(({ name, version = '', description = '', deprecated = '', requiredEnv = [] }) => {
    const needs = requiredEnv.length > 0 ? `Needs ${requiredEnv.join(', ')}.` : '';
    return truncate(oneLine(`${name} ${version}: ${deprecated} ${description} ${needs}`), 400);
  });
  return joinLines(
    `Found ${count(packages.length, 'server')} by name${more ? ', and there are more' : ''}. Anyone can publish there.`,
    section(quote, 'Servers', lines),
    ...misses.map(({ message }) => message),
  );
}
