import { ownCommand } from '../config/own-command.ts';
import type { AutostartChange, AutostartState } from '../operations/supervision/autostart.ts';
import { joinLines } from './layout.ts';

function entryLine({ on, entry, location }: AutostartState): string {
  if (entry === 'none') return 'Autostart is off.';
  if (entry === 'foreign') return `Autostart is off. ${location} was not written by mcp-manager, and is left alone.`;
  return on ? `Autostart is on: ${location}` : `Autostart is switched off in the system, though ${location} is there.`;
}

function processLine({ on, pid, port, serving }: AutostartState): string {
  if (pid === null) return on ? `It is not running. To start it, run: ${ownCommand('autostart', 'on')}` : '';
  if (port === 0) return `Process ${pid} waits for a port to be set.`;
  if (!serving) return `Process ${pid} does not hold port ${port}, and takes it over when its holder leaves.`;
  return `Process ${pid} serves port ${port}. For the dashboard's link, run: ${ownCommand('dashboard')}`;
}

export function autostartText(state: AutostartState): string {
  return joinLines(
    entryLine(state),
    state.entry === 'edited' && 'It differs from what this version writes. `autostart on --force` replaces it.',
    processLine(state),
    state.problem,
  );
}

export const backupLine = ({ backup }: AutostartChange): string =>
  backup === null ? '' : `The entry as you had it is kept in ${backup}`;

export const autostartChangeText = (change: AutostartChange): string =>
  joinLines(autostartText(change), backupLine(change));
