// What a shell would have dealt with, or a web page added: quotes, white space, `~` and `$HOME`.
import { isDeepStrictEqual } from 'node:util';
import { variableIn } from '../../core/environment.ts';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import type { Candidate } from '../candidate.ts';
import { containerOptions, type Fault, runsElsewhere } from '../facts/failure.ts';

/** Gives a value's new spelling. `index` is an argument's place. */
type Respell = (written: string, filled: string, index?: number) => string;

const QUOTED = /^(--?[\w-]+=)?(?:"([^"]*)"|'([^']*)'|[“”]([^“”]*)[“”]|[‘’]([^‘’]*)[‘’]|`([^`]*)`),?$/;
const FOLDER =
  /(?<=^|[=:;,])(?:~|\$(HOME)|\$\{(?:env:)?(HOME|USERPROFILE|APPDATA|LOCALAPPDATA|userHome|workspaceFolder)\}|%(USERPROFILE|APPDATA|LOCALAPPDATA)%)(?=$|[\\/])/g;

function respelled({ written, launch }: Fault, respell: Respell): LaunchPatch | undefined {
  const command = respell(written.command, launch.command);
  const args = written.args.map((arg, index) => respell(arg, launch.args[index] ?? arg, index));
  // The launch's folder is resolved already, so a mistake in it is in the middle.
  const cwd = written.cwd && respell(written.cwd, launch.cwd);
  const env = Object.entries(written.env).flatMap(([name, value]) => {
    const now = respell(value, variableIn(launch.env, name) ?? value);
    return now === value ? [] : [[name, now] as const];
  });
  const patch = {
    ...(command !== written.command && { command }),
    ...(!isDeepStrictEqual(args, written.args) && { args }),
    ...(cwd !== written.cwd && { cwd }),
    ...(env.length > 0 && { env: Object.fromEntries(env) }),
  };
  return Object.keys(patch).length > 0 ? patch : undefined;
}

function tidy(text: string): string {
  // A key in PEM form keeps its last line break.
  if (text.trim().includes('\n') || text.trim() === '') return text;
  return text
    .replace(/[\u200b\u2060\ufeff]/g, '')
    .trim()
    .replace(QUOTED, '$1$2$3$4$5$6')
    .replace(/^[–—](?=[a-z]$)/i, '-')
    .replace(/^[–—]-?(?=[a-z][\w-]+(?:=|$))/i, '--');
}

export function strayCharacters(fault: Fault): Candidate[] {
  const patch = respelled(fault, tidy);
  const summary = 'Take out the stray quotes, dashes or white space, which reach the server as they are.';
  return patch ? [{ kind: 'stray-characters', summary, patch }] : [];
}

export function unexpandedFolders(fault: Fault): Candidate[] {
  const { machine, server, launch } = fault;
  const folderOf = (name = 'HOME'): string | null | undefined => {
    if (name === 'workspaceFolder') return server.configured?.project;
    return /APPDATA/.test(name) ? variableIn(machine.env, name) : machine.userHome;
  };
  const isOurs = (index: number): boolean => {
    if (/^-l?c$/.test(launch.args[index - 1] ?? '') && /sh$/.test(fault.program)) return false;
    return !runsElsewhere(fault) || index < (containerOptions(fault)?.end ?? 0);
  };
  const patch = respelled(fault, (written, filled, index) => {
    if (index !== undefined && !isOurs(index)) return written;
    // What the client has filled in is its own reference, and stays.
    return written.replace(FOLDER, (typed, a?: string, b?: string, c?: string) =>
      filled.includes(typed) ? (folderOf(a ?? b ?? c) ?? typed) : typed,
    );
  });
  const summary = 'Write the folder in full, since this client does not expand ~ or a variable there.';
  return patch ? [{ kind: 'unexpanded-folder', summary, patch }] : [];
}
