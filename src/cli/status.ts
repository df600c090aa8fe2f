import { setTimeout as sleep } from 'node:timers/promises';
import { ownCommand } from '../config/own-command.ts';
import type { ServerState } from '../core/servers.ts';
import { type Status, status } from '../operations/supervision/status.ts';
import type { Context } from '../servers/context.ts';
import { statusText } from '../views/status.ts';
import { type CommonOptions, show } from './front.ts';
import { colors, table } from './table.ts';

const WATCH_EVERY_MS = 1000;
const CLEAR_SCREEN = '\u001b[H\u001b[2J';

const STATE_COLORS: Record<ServerState, (text: string) => string> = {
  connected: colors.green,
  starting: colors.cyan,
  idle: colors.blue,
  degraded: colors.yellow,
  dropped: colors.red,
  failed: colors.red,
  stopped: colors.dim,
  unsupervised: colors.dim,
};

function renderStatus(result: Status): string {
  return statusText(result, { tabulate: table, paint: (state, text) => STATE_COLORS[state](text) });
}

export async function showStatus(
  context: Context,
  options: CommonOptions & { name?: string; watch?: boolean },
): Promise<void> {
  for (; ; await sleep(WATCH_EVERY_MS)) {
    const result = await status(context, options);
    if (options.watch && process.stdout.isTTY) process.stdout.write(CLEAR_SCREEN);
    show(options, result, renderStatus);
    if (!options.watch) return;
  }
}

function nextStep({ servers, problems }: Status): [words: string[], purpose: string] {
  const broken = servers.find(({ error }) => error !== null);
  const changed = servers.find(({ toolsChanged }) => toolsChanged !== null);
  const adoptable = servers.some(
    ({ supervised, enabled, transport, scope }) =>
      !supervised && enabled && transport === 'stdio' && (scope === 'user' || scope === 'local'),
  );
  if (broken) return [['diagnose', broken.name], 'says why it is failing'];
  if (problems.length > 0) return [['doctor'], 'checks every server and file'];
  if (changed) return [['pin', changed.name, '--show'], 'shows how its tools have changed'];
  if (adoptable) return [['setup'], 'puts your servers under supervision, after showing you the diff'];
  if (servers.length === 0) return [['add', '--help'], 'shows how to declare a server once for all your clients'];
  return [['dashboard'], 'shows all this live'];
}

/** The status, and the most useful thing to do about it. */
export async function showOverview(context: Context): Promise<void> {
  show({}, await status(context), (shown) => {
    const [words, purpose] = nextStep(shown);
    return `${renderStatus(shown)}\n\nNext: ${colors.bold(ownCommand(...words))} ${purpose}. --help lists all commands.`;
  });
}
