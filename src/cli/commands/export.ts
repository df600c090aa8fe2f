import { printable } from '../../core/text.ts';
import { type ExportRequest, exportConfig } from '../../operations/sync/export.ts';
import { noticeLines } from '../../views/sync.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description("print every server as a config in any client's format")
    .examples(
      'export',
      'export github --format codex',
      'export --format vscode > .vscode/mcp.json',
      'export --format mcp-manager > servers.json',
    )
    .argument('[names...]', 'only these servers')
    .option(
      '--format <id>',
      "json (mcpServers), a client's id such as codex, or mcp-manager, which loses nothing",
      'json',
    )
    .option('--client <id>', 'only the servers that this client has')
    .option('--with-secrets', 'print the values of secrets instead of references')
    .jsonOption()
    .action((names: string[], options: ExportRequest) => {
      const exported = exportConfig(command.context(), { ...options, names });
      command.show(exported, ({ text }) => text.trimEnd(), exported.ok);
      for (const line of command.wantsJson ? [] : noticeLines(exported.notices))
        process.stderr.write(`${printable(line)}\n`);
    });
}
