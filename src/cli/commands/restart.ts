import { UsageError } from '../../core/errors.ts';
import { type RestartOptions, restartAll, restartServer } from '../../operations/supervision/restart.ts';
import { restartsText } from '../../views/restart.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description("replace a client's own copy of a server")
    .examples('restart files', 'restart files --force --client cursor', 'restart --all')
    .scopeOptions()
    .argument('[name]')
    .option('--all', 'every supervised server')
    .option('--force', 'even if it is healthy')
    .option('--all-windows', 'in every window that runs it')
    .jsonOption()
    .action(async (name: string | undefined, { all = false, ...options }: RestartOptions & { all?: boolean }) => {
      if (all === (name !== undefined)) throw new UsageError("Give a server's name, or --all.");
      const result = await (name === undefined
        ? restartAll(command.context(), command.scope(), options)
        : restartServer(command.context(), { name, ...command.scope() }, options));
      command.show(result, restartsText, result.ok);
    });
}
