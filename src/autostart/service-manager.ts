// What systemd and launchd have in common: an entry is a file, and a program speaks to the manager.
import { execa } from 'execa';
import { UserError } from '../core/errors.ts';
import type { Machine } from '../core/machine.ts';
import { commandLine, oneLine } from '../core/text.ts';
import { changeFile } from '../files/change.ts';
import { readConfigText } from '../system/text-file.ts';
import { FILE_MARK, type StartEntry } from './start-entry.ts';

const LIMIT_MS = 45_000;

export function entryFile(
  { stateDir }: Machine,
  file: string,
): Pick<StartEntry, 'location' | 'mark' | 'read' | 'write'> {
  return {
    location: file,
    mark: FILE_MARK,
    read: () => readConfigText(file),
    write: async (text) => (await changeFile(stateDir, { file, edit: () => text })).backup,
  };
}

export class ServiceManager {
  constructor(
    private readonly machine: Machine,
    private readonly program: string,
    private readonly firstArgs: readonly string[] = [],
  ) {}

  async ask(...args: string[]): Promise<{ ok: boolean; output: string; complaint: string }> {
    const options = { env: this.machine.env, extendEnv: false, cwd: '/', stdin: 'ignore', reject: false } as const;
    const result = await execa(this.program, [...this.firstArgs, ...args], { ...options, timeout: LIMIT_MS });
    const complaint = oneLine(result.stderr || result.shortMessage || '');
    return { ok: !result.failed, output: result.stdout ?? '', complaint };
  }

  async demand(...args: string[]): Promise<void> {
    const { ok, complaint } = await this.ask(...args);
    if (!ok) throw new UserError(`${commandLine([this.program, ...this.firstArgs, ...args])} failed: ${complaint}`);
  }
}
