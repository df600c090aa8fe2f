import type { Command } from 'commander';
import { createProgram } from '../../src/cli/program.ts';
import { GENERATED, page } from './markdown.ts';

const INTRODUCTION = `With no command, \`mcp-manager\` shows the status and a next step in a terminal, and is \`serve\` otherwise.
Every command takes \`--home DIR\` for another state folder. Colour is used only in a terminal, and never with \`NO_COLOR\`.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | The operation failed or found a problem |
| 2 | Wrong usage |

These \`--json\` fields are stable. Others may be added.

| Command | JSON |
|---|---|
| \`status\` | \`{servers: [{name, client, state, pid, restarts, latencyMs, lastSeen, memoryBytes, error}]}\` |
| \`history\` | \`{events: [{time, type, exitCode, signal, stderr}]}\`, oldest first |
| \`inventory\` | \`{servers: [{name, client, scope, file, transport, command, args, url, enabled, supervised}], problems: [{file, message}]}\` |
| \`diagnose\` | \`{cause, permanent, summary, fix, evidence}\` |
| \`probe\`, \`inspect\` | \`{ok, protocolVersion, tools: [{name, tokens}], tokens, startMs, strayLines, diagnosis}\` |`;

function helpOf(command: Command): string {
  const parts: string[] = [];
  command
    .configureHelp({ helpWidth: 110, showGlobalOptions: false })
    .configureOutput({ writeOut: (text) => parts.push(text) });
  command.outputHelp();
  return parts
    .join('')
    .replace(/^ +-h, --help .*\n/m, '')
    .replace(/^Options:\n(?=\n|$)\n?/m, '')
    .trim();
}

function sections(parent: Command, path: readonly string[]): string[] {
  const listed = parent
    .createHelp()
    .visibleCommands(parent)
    .filter((command) => command.name() !== 'help');
  return listed.flatMap((command) => {
    const names = [...path, command.name()];
    return [`## ${names.join(' ')}\n\n\`\`\`text\n${helpOf(command)}\n\`\`\``, ...sections(command, names)];
  });
}

export async function renderCommandsPage(): Promise<string> {
  return page('# Commands', GENERATED, INTRODUCTION, ...sections(await createProgram(), []));
}
