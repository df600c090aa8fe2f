import { ownCommand } from '../../config/own-command.ts';
import { UserError } from '../../core/errors.ts';
import { count, oneLine } from '../../core/text.ts';
import { type ClientRow, listClients } from '../../operations/inventory/clients.ts';
import { adopt, leaveUnsupervised } from '../../operations/sync/adopt.ts';
import { registerManager } from '../../operations/sync/apply.ts';
import type { WrapRequest } from '../../operations/sync/request.ts';
import type { Context } from '../../servers/context.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { planText } from '../../views/sync.ts';
import type { CliCommand } from '../command.ts';
import { clientsOption, syncedOption } from '../options.ts';
import { coloredDiff, colors, say, showText, table } from '../output.ts';

interface SetupOptions {
  client?: string[];
  yes?: boolean;
  includeSynced?: boolean;
}

interface Step {
  title: string;
  question: string;
  run(context: Context, request: WrapRequest): Promise<Plan>;
}

/** The guide itself says how to go on. */
const stepText = (plan: Plan): string => coloredDiff(planText(plan, { write: '', undo: '' })).trimEnd();

const STEPS: Step[] = [
  { title: 'Supervise your servers', question: 'Put the relay in front of these servers?', run: adopt },
  {
    title: "Give your assistants the manager's tools",
    question: 'Add mcp-manager to these clients?',
    run: registerManager,
  },
];

async function chooseClients(found: readonly ClientRow[], { client, yes }: SetupOptions): Promise<string[]> {
  const all = found.map(({ id }) => id);
  if (client || yes || all.length < 2 || !process.stdin.isTTY) return client ?? all;
  const { multiselect, isCancel } = await import('@clack/prompts');
  const options = found.map(({ id, name }) => ({ value: id, label: oneLine(name) }));
  const chosen = await multiselect({ message: 'Which clients?', options, initialValues: all, output: process.stderr });
  if (isCancel(chosen)) throw new UserError('Nothing was changed.');
  return chosen;
}

/** Shows a step's diff and makes the change if the user agrees. */
async function propose(
  context: Context,
  { title, question, run }: Step,
  request: WrapRequest,
): Promise<'written' | 'unasked' | 'declined' | 'left'> {
  say(`\n${colors.bold(title)}`);
  const preview = await run(context, { ...request, write: false });
  showText(preview, stepText);
  const consent = preview.files.length === 0 ? 'no' : await context.confirm(question);
  if (consent !== 'yes') {
    if (!preview.ok) process.exitCode = 1;
    if (preview.files.length === 0) return 'left';
    return consent === 'no' ? 'declined' : 'unasked';
  }
  const done = await run(context, { ...request, write: true });
  const files = done.files.map((file) => ({ ...file, diff: '' }));
  showText({ ...done, files, unreadPolicies: [], notices: done.ok ? [] : done.notices }, stepText);
  if (!done.ok) process.exitCode = 1;
  return done.files.length > 0 ? 'written' : 'left';
}

/** The guided path: what was found, then each change as a diff to agree to. */
async function setup(context: Context, options: SetupOptions): Promise<void> {
  const found = listClients(context).clients.filter(({ installed, api }) => installed && api === null);
  if (found.length === 0 && !options.client) {
    throw new UserError(
      `No AI client was found. \`${ownCommand('clients')}\` shows where we looked; name one with --client to set it up anyway.`,
    );
  }
  const serversOf = ({ files }: ClientRow): string => String(files.reduce((sum, { servers }) => sum + servers, 0));
  say(colors.bold(`Found ${count(found.length, 'client')}`));
  showText(found, (rows) =>
    table(
      ['CLIENT', 'SERVERS', 'FILE'],
      rows.map((row) => [row.name, serversOf(row), row.userFile ?? '']),
    ),
  );

  const clients = await chooseClients(found, options);
  const outcomes: string[] = [];
  for (const step of STEPS)
    outcomes.push(await propose(context, step, { clients, synced: options.includeSynced ? 'all' : undefined }));
  if (!outcomes.includes('unasked'))
    await leaveUnsupervised(
      context,
      found.flatMap(({ id }) => (clients.includes(id) && outcomes[0] !== 'declined' ? [] : id)),
    );
  const written = outcomes.filter((outcome) => outcome === 'written').length;
  if (outcomes.includes('unasked')) say('\nNothing was changed. Run this in a terminal to be asked, or add --yes.');
  else if (written === 0) say('\nNothing was changed.');
  else
    say(
      `\nDone. Restart your clients, then run \`${ownCommand('status')}\`. To go back, run \`${ownCommand('undo')}\`${written > 1 ? ' twice' : ''}.`,
    );
}

export function define(command: CliCommand): void {
  command
    .description('be guided through adopting your servers and adding the manager to your clients')
    .examples('setup', 'setup --client claude-code,cursor --yes')
    .addOption(clientsOption())
    .addOption(syncedOption())
    .option('-y, --yes', 'agree to every step')
    .action((options: SetupOptions) => setup(command.context(), options));
}
