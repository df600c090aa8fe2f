import { existsSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { InvalidArgumentError, Option } from 'commander';
import type { Phase } from '../../core/diagnosis.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { diagnoseServer } from '../../operations/checkup/diagnose.ts';
import { diagnoseLog } from '../../operations/diagnosis/diagnose-log.ts';
import { readStreamTail, readTail } from '../../system/tail.ts';
import { diagnosisText, logDiagnosisText } from '../../views/diagnosis.ts';
import { indented } from '../../views/layout.ts';
import type { CliCommand } from '../command.ts';
import { timeoutOption } from '../timeout-option.ts';

interface DiagnoseOptions {
  timeout?: number;
  log?: string;
  exitCode?: number;
  signal?: string;
  phase?: Phase;
}

function parseExitCode(text: string): number {
  if (!/^(?:-?\d{1,10}|0x[\da-f]{1,8})$/i.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** `SIGKILL`, `kill` or `9`. */
function parseSignal(text: string): string {
  const name = `SIG${text.toUpperCase().replace(/^SIG/, '')}`;
  const known = Object.entries(constants.signals).find(
    ([signal, number]) => signal === name || String(number) === text,
  );
  if (!known) throw new InvalidArgumentError('It must be a signal, such as SIGKILL.');
  return known[0];
}

async function readLog(file: string): Promise<string> {
  if (file !== '-' && !existsSync(file)) throw new UserError(`The log ${file} does not exist.`);
  if (file !== '-' && statSync(file).isDirectory()) throw new UserError(`${file} is a folder. Name a log file in it.`);
  return file === '-' ? readStreamTail(process.stdin) : readTail(file);
}

async function diagnose(argv: string[], options: DiagnoseOptions, command: CliCommand): Promise<void> {
  const { log, exitCode, signal, phase, timeout: timeoutMs } = options;
  const [first, ...args] = argv;
  if (log !== undefined) {
    const failure = { stderr: await readLog(log), exitCode, signal, phase, command: first, args };
    const diagnosis = diagnoseLog(command.context(), failure, command.scope().client);
    return command.show(diagnosis, logDiagnosisText, diagnosis.cause === 'healthy');
  }
  if (first === undefined || args.length > 0) throw new UsageError("Give one server's name, or --log FILE.");
  if ((exitCode ?? signal ?? phase) !== undefined)
    throw new UsageError('--exit-code, --signal and --phase go with --log.');
  const report = await diagnoseServer(command.context(), { name: first, ...command.scope() }, { timeoutMs });
  command.show(report, (shown) => diagnosisText(shown, indented), !['broken', 'unchecked'].includes(report.condition));
}

export function define(command: CliCommand): void {
  command
    .description('say why a server fails or dropped, with the evidence and the fix')
    .examples(
      'diagnose github',
      'diagnose db --client cursor --json',
      'diagnose --log server.log --exit-code 1 -- node server.js',
    )
    .scopeOptions()
    .usage('[options] <name> | --log <file> [options] [-- command...]')
    .argument('[name...]', 'the server; with --log, the command that wrote the log')
    .option('--log <file>', 'classify this log ("-" is stdin) and run nothing')
    .option('--exit-code <n>', 'with --log: the code that the server exited with', parseExitCode)
    .option('--signal <name>', 'with --log: the signal that ended it', parseSignal)
    .addOption(new Option('--phase <phase>', 'with --log: whether it had answered yet').choices(['startup', 'running']))
    .addOption(timeoutOption())
    .jsonOption()
    .action(diagnose);
}
