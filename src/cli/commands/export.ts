import type { Command } from 'commander';
import { printable } from '../../core/text.ts';
import { type ExportRequest, exportConfig } from '../../operations/sync/export.ts';
import { noticeLines } from '../../views/sync.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption } from '../options.ts';
import { show } from '../output.ts';

export function define(command: Command): void {
  describe(
    command,
    "print the inventory as a config in any client's format",
    'export',
    'export github --format codex',
    'export --format vscode > .vscode/mcp.json',
  );
  command
    .argument('[names...]', 'only these servers')
    .option('--format <id>', "json (mcpServers), or a client's id such as vscode or codex", 'json')
    .option('--with-secrets', 'print the values of secrets instead of references')
    .addOption(jsonOption())
    .action((names: string[], options: CommonOptions & ExportRequest) => {
      const exported = exportConfig(contextOf(command), { ...options, names });
      show(options, exported, ({ text }) => text.trimEnd(), exported.ok);
      for (const line of options.json ? [] : noticeLines(exported.notices))
        process.stderr.write(`${printable(line)}\n`);
    });
}
