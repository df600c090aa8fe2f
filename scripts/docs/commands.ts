import type { Command } from 'commander';
import { createProgram } from '../../src/cli/program.ts';
import { GENERATED, page } from './markdown.ts';

const INTRODUCTION = `With no command, \`mcp-manager\` shows the status and a next step in a terminal, and runs \`serve\` otherwise.
Every command takes \`--home DIR\` for another state folder.

## Exit codes

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | The operation failed or found a problem |
| 2 | Wrong usage |

A problem includes a broken server or file, a conflict, a refused change, and a registry that gives no answer.
\`doctor\` also exits with 1 when a host service failed to start or changed tools wait for \`pin\`, and \`autostart\` does when it is on but not running.
Without a terminal, a command that would ask writes nothing and exits with 1, unless you give \`--yes\`.

## JSON

These \`--json\` fields are stable. Others may be added.

| Command | JSON |
|---|---|
| \`status\` | \`{servers: [{name, client, state, supervised, pid, uptimeMs, restarts, latencyMs, lastSeen, memoryBytes, error}], memoryBytes, savings}\`, with a row for each copy |
| \`history\` | \`{events: [{time, type, exitCode, signal, stderr}]}\`, oldest first |
| \`logs\` | \`{lines: [{time, kind, text, tool, ok, ms}]}\`, where \`kind\` is \`stderr\` or \`call\` |
| \`inventory\` | \`{servers: [{name, client, scope, file, transport, command, args, url, enabled, supervised}], problems: [{file, message}], own, shared, drift, omitted}\` |
| \`diagnose\` | \`{condition, cause, permanent, summary, fix, evidence, sources, next, repair}\`, where \`repair\` is null or \`{kind, summary, diff, needs}\` |
| \`probe\`, \`inspect\` | \`{ok, protocolVersion, tools: [{name, tokens}], tokens, toolProblems, startMs, memoryBytes, strayLines, straySample, warnings, diagnosis}\`. \`probe\` adds \`via\`. |
| \`update\` | \`{servers: [{name, clients, project, package, kind, pinned, current, previous, latest, outdated, fallback, error}]}\` |
| \`edit\`, \`secret set\` | \`copies\`, each with its [\`outcome\`](supervision.md#edits) |
| \`import\` | \`disagreements\` and \`missingSecrets\` |

In \`status\`, a shared server's rows have \`sharedBy\` and \`hostPid\`, and a server that runs a kept release has \`fallback\`.
\`variant\` and \`differsIn\` tell different servers of one name apart.

A notice about a change has a \`message\`, and its possible next steps in \`ways\`, each with a \`kind\`.

In \`inventory\`, \`own\` lists the inventory's servers, \`shared\` the commands that several clients have, and \`drift\` the names whose definitions differ.
A row may also have \`isManager\`, \`approved\`, \`alsoReadBy\`, \`overriddenBy\`, \`disabledBy\`, \`disabledHere\` and \`disabledInProjects\`.
In both \`inventory\` and \`status\`, \`untrusted\` says why a row's client starts no server in the working directory, or in the row's own project.

## Environment variables

| Variable | Effect |
|---|---|
| \`MCP_MANAGER_HOME\` | Moves the state folder, as \`--home\` does |
| \`MCP_MANAGER_CLIENT_SECRET\` | The secret for \`login --client-id\` |
| \`MCP_REGISTRY_URL\`, \`GITHUB_API_URL\` | Replace the official MCP registry and GitHub's API |
| \`GITHUB_TOKEN\` | Is sent to GitHub's API by \`discover\` |
| \`HTTPS_PROXY\`, \`HTTP_PROXY\`, \`NO_PROXY\` | Choose a proxy. The lower-case name wins, and loopback is exempt only if you list it. |
| \`NODE_EXTRA_CA_CERTS\`, \`SSL_CERT_FILE\` | Name PEM files to trust besides Node's own list |
| \`BROWSER\` | The program in which \`login\` opens its link |
| \`NO_COLOR\` | Turns colour off |`;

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
