import { existsSync, statSync } from 'node:fs';
import { constants } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Phase } from '../../core/diagnosis.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { readStreamTail, readTail } from '../../system/tail.ts';
import { describeCheckup, describeDiagnosis, describeLogDiagnosis } from '../../views/diagnosis.ts';
import { indented } from '../../views/quote.ts';
import { type CommonOptions, contextOf, jsonOption, selectorOf, show, withExamples, withSelector } from '../front.ts';
import { timeoutOption } from '../timeout-option.ts';

interface DiagnoseOptions extends CommonOptions {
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
  const text = await (file === '-' ? readStreamTail(process.stdin) : readTail(file));
  if (/^\uFFFD\uFFFD.\0|^(?:[^\0]\0){8}|^(?:\0[^\0]){8}|^\uFFFD\uFFFD\0/su.test(text)) {
    throw new UserError('The log is UTF-16 text. Save it as UTF-8.');
  }
  return text;
}

async function diagnose(words: string[], options: DiagnoseOptions, command: Command): Promise<void> {
  const { log, exitCode, signal, phase, timeout: timeoutMs } = options;
  const [first, ...args] = words;
  const { diagnoseLog, diagnoseServer } = await import('../../operations/diagnosis/diagnose.ts');
  if (log !== undefined) {
    const failure = { stderr: await readLog(log), exitCode, signal, phase, command: first, args };
    const diagnosis = diagnoseLog(contextOf(command), failure);
    show(options, diagnosis, describeLogDiagnosis);
    process.exitCode = diagnosis.cause === 'healthy' ? 0 : 1;
    return;
  }
  if (first === undefined || args.length > 0) throw new UsageError("Give one server's name, or --log FILE.");
  if ((exitCode ?? signal ?? phase) !== undefined)
    throw new UsageError('--exit-code, --signal and --phase go with --log.');
  const report = await diagnoseServer(contextOf(command), selectorOf(first, options), { timeoutMs });
  show(options, report, (shown) => describeDiagnosis(shown, indented));
  process.exitCode = report.condition === 'broken' || report.condition === 'unchecked' ? 1 : 0;
}

async function doctor(options: DiagnoseOptions, command: Command): Promise<void> {
  const { client, project, timeout: timeoutMs } = options;
  const { checkEverything } = await import('../../operations/diagnosis/diagnose.ts');
  const checkup = await checkEverything(contextOf(command), { client, project }, { timeoutMs });
  show(options, checkup, (shown) => describeCheckup(shown));
  process.exitCode = checkup.ok ? 0 : 1;
}

export function addDiagnosisCommands(program: Command): void {
  const one = withSelector(program.command('diagnose'))
    .description('say why a server fails or dropped, with the evidence and the fix')
    .usage('[options] <name> | --log <file> [options] [-- command...]')
    .argument('[name...]', 'the server; with --log, the command that wrote the log')
    .option('--log <file>', 'classify this log ("-" is stdin) and run nothing')
    .option('--exit-code <n>', 'with --log: the code that the server exited with', parseExitCode)
    .option('--signal <name>', 'with --log: the signal that ended it', parseSignal)
    .addOption(new Option('--phase <phase>', 'with --log: whether it had answered yet').choices(['startup', 'running']))
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .action(diagnose);
  withExamples(
    one,
    'diagnose github',
    'diagnose db --client cursor --json',
    'diagnose --log server.log --exit-code 1 -- node server.js',
  );

  const all = withSelector(program.command('doctor'))
    .description('diagnose every server, and exit with 1 if there is a problem')
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .action(doctor);
  withExamples(all, 'doctor', 'doctor --client claude-code --json');
}
